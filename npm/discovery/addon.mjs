// What crates/node exports. Options and outcomes cross as JSON text.

import { createRequire } from 'node:module';

/** @typedef {(json: string) => void} Callback */
/** @typedef {{ send(message: string): void, close(): void, closeSync(): void }} Owner */
/**
 * @typedef {Record<'discover' | 'pick' | 'launchDetached' | 'stop', (options: string) => Promise<string>>
 *   & { Owner: new (options: string, onReady: Callback, onMessage: Callback, onEnd: Callback) => Owner }} Addon
 */

/** @type {Addon | undefined} */
let loaded;

/** @returns {Addon} */
export function addon() {
  const platform = `${process.platform}-${process.arch}`;
  try {
    loaded ??= /** @type {Addon} */ (createRequire(import.meta.url)(`../native/almanac.${platform}.node`));
    return loaded;
  } catch (cause) {
    const message = `browser-almanac has no addon that loads on ${platform}; build one with \`npm pack\` in a clone`;
    throw Object.assign(new Error(message, { cause }), { code: 'ERR_NATIVE_UNAVAILABLE' });
  }
}

/**
 * Gives an outcome's value, or throws its error.
 * @param {string} outcome
 */
export function settle(outcome) {
  const { value, error } = JSON.parse(outcome);
  if (error) throw Object.assign(new Error(error.message), error);
  return value;
}
