// Browsers that this process starts.

import { addon, settle } from './addon.mjs';
import { closeOnExit } from './exit.mjs';
import { openPipe } from './pipe.mjs';

/** @typedef {import('browser-almanac/types/browsers').Endpoint} Endpoint */
/** @typedef {import('browser-almanac/types/plan').Plan} Plan */

/**
 * @typedef {object} LauncherOptions
 * @property {string} [browser] An id or a path. The default is the best installed browser.
 * @property {number} [timeout] How long it has to answer, in milliseconds. The default is 30,000.
 * @property {boolean} [breakLock] Remove a profile's lock that names another computer.
 * @property {boolean} [detached] Leave it running after this process ends.
 * @property {string | object} [catalog] An overlay on the built-in catalog, or the path of one.
 */

/**
 * The options of `almanac launch`.
 * @typedef {import('browser-almanac/types/plan-request').LaunchOptions & LauncherOptions} LaunchOptions
 */

/**
 * @typedef {object} Owned
 * @property {number} pid
 * @property {string} [product] What it calls itself, such as `Chrome/140.0.7339.80`.
 * @property {Plan} plan What it was started with, its user-data dir, and any notices.
 * @property {Promise<{ exitCode: number | null }>} exited Resolves once it has ended, for whatever
 *   reason, and a temporary profile is gone.
 * @property {() => Promise<void>} close Ends it, and waits for `exited`.
 */

/** @typedef {Endpoint & Owned & AsyncDisposable} PortBrowser */
/** @typedef {{ pipe: import('./pipe.mjs').Pipe } & Owned & AsyncDisposable} PipeBrowser */
/** @typedef {Endpoint & { pid: number, plan: Plan, reused: boolean }} DetachedBrowser */

/**
 * @param {LaunchOptions} options
 * @returns {Promise<PortBrowser | PipeBrowser | DetachedBrowser>}
 */
export async function start({ browser, timeout, breakLock, detached, catalog, ...options }) {
  const request = JSON.stringify({ browser, timeout, breakLock, catalog, options });
  if (!detached) return startOwned(request);
  const { endpoint, ...facts } = settle(await addon().launchDetached(request));
  return { ...endpoint, ...facts };
}

/**
 * @param {string} request
 * @returns {Promise<PortBrowser | PipeBrowser>}
 */
async function startOwned(request) {
  const [ready, ended] = [deferred(), deferred()];
  const { pipe, receive, shut } = openPipe((message) => owner.send(message));
  const owner = new (addon().Owner)(request, ready.resolve, receive, ended.resolve);
  const forget = closeOnExit(owner);
  const exited = ended.promise.then(settle).finally(() => {
    owner.close();
    shut();
    forget();
  });
  const close = async () => {
    owner.close();
    await exited;
  };
  // A launch that fails ends without being ready.
  const { endpoint, ...facts } = JSON.parse(
    await Promise.race([ready.promise, exited.then(() => ready.promise)]),
  );
  return { ...(endpoint ?? { pipe }), ...facts, exited, close, [Symbol.asyncDispose]: close };
}

/** `Promise.withResolvers`, which Node 20 lacks. */
function deferred() {
  /** @type {(json: string) => void} */
  let resolve = () => {};
  /** @type {Promise<string>} */
  const promise = new Promise((resolver) => {
    resolve = resolver;
  });
  return { promise, resolve };
}
