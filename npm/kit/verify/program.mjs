import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { messageOf, within } from '../runner/time.mjs';

/** @typedef {(close: () => unknown) => void} Defer Takes what must be stopped afterwards, last first. */

const WEB_SOCKET_URL = /wss?:\/\/[^\s"'\\]+/g;
const KEPT_LINES = 20;
const GRACE_MS = 5000;

/**
 * Starts a program in a process group of its own, and waits for it to print a WebSocket URL.
 * @param {string} name What to call it in an error.
 * @param {string} command @param {string[]} args
 * @param {{defer: Defer, timeout: number, shell?: boolean, echoed?: string}} options `echoed` is a URL that
 *   the program was given. On stderr, where it is a log's mention, it is passed over.
 */
export async function startProgram(name, command, args, { defer, timeout, shell = false, echoed }) {
  const grouped = process.platform !== 'win32';
  const child = spawn(command, args, { shell, detached: grouped, stdio: ['ignore', 'pipe', 'pipe'] });
  /** @type {string[]} */
  const output = [];
  /** @type {Promise<string>} */
  const ended = new Promise((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (code, signal) => resolve(`it ended with ${signal ?? `status ${code}`}`));
  });
  let running = true;
  ended.then(() => {
    running = false;
  });

  /** @param {NodeJS.Signals} signal */
  function send(signal) {
    if (!running || child.pid === undefined) return;
    try {
      process.kill(grouped ? -child.pid : child.pid, signal);
    } catch {
      // It ended in the meantime.
    }
  }

  // Deferred before the URL is there: in a group of its own, the program does not hear a Ctrl-C.
  defer(async () => {
    send('SIGTERM');
    await within(ended, GRACE_MS, name).catch(() => send('SIGKILL'));
    child.stdout.destroy();
    child.stderr.destroy();
  });

  /** @type {Promise<string>} */
  const printed = new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (output.push(line) > KEPT_LINES) output.shift();
        const url = line
          .match(WEB_SOCKET_URL)
          ?.find((one) => input === child.stdout || !echoed || !one.startsWith(echoed));
        if (url) resolve(url);
      });
    }
    ended.then((how) => reject(new Error(how)));
  });

  try {
    return { url: await within(printed, timeout, 'its start'), output };
  } catch (error) {
    throw new Error([`${name} printed no WebSocket URL: ${messageOf(error)}`, ...output].join('\n'));
  }
}
