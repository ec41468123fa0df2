// Find, launch and stop the browsers of this machine. The addon loads at the first call.

import { addon, settle } from './discovery/addon.mjs';

/** @typedef {import('browser-almanac/types/browsers').BrowserList} BrowserList */
/** @typedef {import('browser-almanac/types/browsers').Entry} Entry */
/** @typedef {import('./discovery/launch.mjs').LaunchOptions} LaunchOptions */
/** @typedef {LaunchOptions & { pipe?: false, detached?: false }} PortOptions */
/** @typedef {import('./discovery/launch.mjs').PortBrowser} PortBrowser */
/** @typedef {import('./discovery/launch.mjs').PipeBrowser} PipeBrowser */
/** @typedef {import('./discovery/launch.mjs').DetachedBrowser} DetachedBrowser */
/** @typedef {'files' | 'flag' | 'process' | 'probe' | 'installed'} SourceName */

/**
 * The options of `almanac list`.
 * @typedef {object} DiscoverOptions
 * @property {string | number | readonly (string | number)[]} [cdp] Addresses to try.
 * @property {string | readonly string[]} [origin] Origins whose tabs count as seven's.
 * @property {SourceName | readonly SourceName[]} [sources] The default is all of them.
 * @property {number | readonly number[]} [probePorts] Loopback ports to probe in place of the catalog's.
 * @property {'chromium' | 'gecko' | 'all'} [engine] The default is the browsers that speak CDP.
 * @property {number} [timeout] The deadline that all requests share, in milliseconds.
 * @property {boolean} [tabs] Give each endpoint's tabs.
 * @property {boolean} [explain] Give what was passed over, and why, in `skipped`.
 * @property {string | object} [catalog] An overlay on the built-in catalog, or the path of one.
 */

/**
 * What `almanac pick` takes beside those.
 * @typedef {object} PickOptions
 * @property {string} [profile] Choose only the browser on this profile of seven's, or on `six`.
 * @property {boolean} [launch] If none is running, launch the best one and leave it running.
 * @property {boolean} [headless] With `launch`, show no window.
 */

/**
 * The running and installed browsers, best first.
 * @param {DiscoverOptions} [options]
 * @returns {Promise<BrowserList>}
 */
export async function discover(options = {}) {
  return settle(await addon().discover(JSON.stringify(withLists(options))));
}

/**
 * The browser to use. With `cdp` or `profile` the choice is only among what those name.
 * It rejects with `ERR_NOT_FOUND` if there is none.
 * @param {DiscoverOptions & PickOptions} [options]
 * @returns {Promise<Entry>}
 */
export async function pick({ catalog, profile, launch, headless, ...options } = {}) {
  const request = { catalog, profile, launch, headless, options: withLists(options) };
  return settle(await addon().pick(JSON.stringify(request)));
}

/**
 * Starts a browser on a pipe, with no port. It ends with this process.
 * @overload
 * @param {LaunchOptions & { pipe: true }} options
 * @returns {Promise<PipeBrowser>}
 */
/**
 * Starts a browser that runs on until `stop`, or finds it already running.
 * @overload
 * @param {LaunchOptions & { detached: true }} options
 * @returns {Promise<DetachedBrowser>}
 */
/**
 * Starts a browser on a free port. It ends with this process.
 * @overload
 * @param {PortOptions} [options]
 * @returns {Promise<PortBrowser>}
 */
/**
 * Starts a browser, and resolves once it answers.
 * @overload
 * @param {LaunchOptions} options
 * @returns {Promise<PortBrowser | PipeBrowser | DetachedBrowser>}
 */
/** @param {LaunchOptions} [options] */
export async function launch(options = {}) {
  const { start } = await import('./discovery/launch.mjs');
  return start(options);
}

/**
 * Closes a browser that `launch` or `almanac launch` started, and no other.
 * @param {string | number} name Its pid, its profile's name, its user-data dir or its URL.
 * @param {{ catalog?: string | object }} [options]
 * @returns {Promise<{ pid: number, browser: string, signalled: boolean }>}
 */
export async function stop(name, { catalog } = {}) {
  return settle(await addon().stop(JSON.stringify({ catalog, name: String(name) })));
}

/**
 * Lets an option that the command repeats be one value or several.
 * @param {DiscoverOptions} options
 */
function withLists({ cdp, origin, sources, probePorts, ...rest }) {
  const list = (/** @type {unknown} */ value) => (value == null ? undefined : [value].flat());
  return {
    ...rest,
    cdp: list(cdp)?.map(String),
    origin: list(origin),
    sources: list(sources),
    probePorts: list(probePorts),
  };
}
