/** @import { Check, Ledger } from './types.mjs' */
import { mentions } from './checks.mjs';

/**
 * Whether a command reached the browser. Forwarding in either ledger counts. That nothing was forwarded
 * takes a complete final ledger, whatever the early one was.
 * @param {Check} check @param {Ledger | undefined} early @param {Ledger | undefined} final
 * @returns {{observed: 'yes' | 'no' | 'unknown', evidence?: string}}
 */
export function audit({ method, contains }, early, final) {
  const forwarded = [...(early?.commands ?? []), ...(final?.commands ?? [])].find(
    (command) => command.method === method && mentions(command.params, contains),
  );
  if (forwarded) return { observed: 'yes', evidence: `${method} ${JSON.stringify(forwarded.params)}` };
  return final?.complete
    ? { observed: 'no' }
    : { observed: 'unknown', evidence: 'the final ledger is incomplete' };
}
