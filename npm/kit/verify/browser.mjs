/** @import { Defer } from './program.mjs' */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { packaged } from '../fixture/data.mjs';
import { startProgram } from './program.mjs';

/** @typedef {{path: string[], value: unknown}} Pref */

/** A cold start on a busy machine takes longer than any one answer. */
export const START_MS = 120_000;

/** Where a catalog browser's executable may be on this OS. @param {any} catalog @param {any} browser */
function executables(catalog, { macos, windows, linux }) {
  if (process.platform === 'darwin') {
    return macos ? [join('/Applications', macos.app, 'Contents', 'MacOS', macos.executable)] : [];
  }
  if (process.platform === 'win32') {
    return (windows?.roots ?? []).flatMap((/** @type {string} */ name) => {
      const { env, absolute, home = [] } = catalog.platforms.windows.roots[name];
      const root = process.env[env] || absolute || join(homedir(), ...home);
      return (windows.executables ?? []).map((/** @type {string[]} */ path) => join(root, ...path));
    });
  }
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return (linux?.bins ?? []).flatMap((/** @type {string} */ bin) =>
    folders.map((folder) => join(folder, bin)),
  );
}

/** @param {any} catalog @returns {string} */
function firstInstalled(catalog) {
  const found = catalog.browsers
    .flatMap((/** @type {any} */ one) => executables(catalog, one))
    .find(existsSync);
  if (!found) throw new Error('no browser of the catalog is installed; name one with --browser');
  return found;
}

/** Of a repeated flag only the last counts, so its lists are joined. @param {string[]} flags @param {string} prefix */
function joinLists(flags, prefix) {
  const lists = flags.filter((flag) => flag.startsWith(prefix)).map((flag) => flag.slice(prefix.length));
  const others = flags.filter((flag) => !flag.startsWith(prefix));
  return lists.length > 0 ? [...others, prefix + lists.join(',')] : others;
}

/** @param {Pref[]} prefs */
function nest(prefs) {
  const root = Object.create(null);
  for (const { path, value } of prefs) {
    let parent = root;
    for (const key of path.slice(0, -1)) {
      parent = parent[key] ??= Object.create(null);
      if (typeof parent !== 'object')
        throw new Error(`cannot set the pref ${path.join('.')}: ${key} has a value`);
    }
    parent[path[path.length - 1]] = value;
  }
  return root;
}

/**
 * Starts a headless browser on a temporary profile.
 * @param {{executable?: string, flags: string[], prefs: Pref[], defer: Defer}} options
 */
export async function startBrowser({ executable, flags, prefs, defer }) {
  const catalog = packaged('data/catalog.json');
  const { chromiumArgs, headless, disableFeaturesFlag, chromium } = catalog.launch;
  const command = executable ?? firstInstalled(catalog);
  const profile = await mkdtemp(join(tmpdir(), 'almanac-verify-'));
  defer(() => rm(profile, { recursive: true, force: true, maxRetries: 10 }));
  const preferences = join(profile, ...chromium.preferences);
  await mkdir(dirname(preferences), { recursive: true });
  await writeFile(preferences, JSON.stringify(nest(prefs)));
  const base = chromiumArgs.map((/** @type {string} */ arg) => arg.replace('{profile}', () => profile));
  const args = [...joinLists([...base, headless, ...flags], disableFeaturesFlag), chromium.startUrl];
  const { url } = await startProgram('the browser', command, args, { defer, timeout: START_MS });
  return { executable: command, url };
}
