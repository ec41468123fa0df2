import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { packaged } from '../fixture/data.mjs';
import { startProgram } from './program.mjs';

/** @typedef {{path: string[], value: unknown}} Pref */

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
    for (const key of path.slice(0, -1)) parent = parent[key] ??= Object.create(null);
    parent[path[path.length - 1]] = value;
  }
  return root;
}

/**
 * Starts a headless browser on a temporary profile.
 * @param {{executable?: string, flags: string[], prefs: Pref[], timeout: number}} options
 */
export async function startBrowser({ executable, flags, prefs, timeout }) {
  const catalog = packaged('data/catalog.json');
  const { chromiumArgs, headless, disableFeaturesFlag } = catalog.launch;
  const command = executable ?? firstInstalled(catalog);
  const profile = await mkdtemp(join(tmpdir(), 'almanac-verify-'));
  const removeProfile = () => rm(profile, { recursive: true, force: true, maxRetries: 10 });
  try {
    await mkdir(join(profile, 'Default'));
    await writeFile(join(profile, 'Default', 'Preferences'), JSON.stringify(nest(prefs)));
    const args = [
      ...chromiumArgs.map((/** @type {string} */ arg) => arg.replace('{profile}', () => profile)),
      headless,
      ...flags,
    ];
    const program = await startProgram(
      'the browser',
      command,
      [...joinLists(args, disableFeaturesFlag), 'about:blank'],
      {
        timeout,
      },
    );
    return { executable: command, url: program.url, close: () => program.close().then(removeProfile) };
  } catch (error) {
    await removeProfile();
    throw error;
  }
}
