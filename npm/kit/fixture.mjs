// The conformance kit's web: seven, the vault and two ordinary sites, on one loopback port.

/** @import { IncomingMessage, RequestListener } from 'node:http' */
/** @import { Fixture, Targets } from './runner/types.mjs' */
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { WebSocketServer } from 'ws';
import { throwawayCertificate } from './fixture/certificate.mjs';
import { controlServer } from './fixture/control.mjs';
import { loadVectors, packaged } from './fixture/data.mjs';
import { listen } from './fixture/listen.mjs';
import { Site } from './fixture/site.mjs';

export { loadVectors };

const SCENE_ID = /k[0-9a-f]{10}/;
const TLS_HANDSHAKE = 0x16;

/** The browser names an extension by its key's hash, with the letters a to p for hex digits. */
function extensionOrigin() {
  const key = Buffer.from(packaged('kit/extension/manifest.json').key, 'base64');
  const digits = createHash('sha256').update(key).digest('hex').slice(0, 32);
  return `chrome-extension://${digits.replace(/./g, (digit) => (Number.parseInt(digit, 16) + 10).toString(36))}`;
}

/** @param {any} catalog @returns {Targets} */
function targetsOf({ protectedOrigins: { domains, hosts, refusal, unparseableRefusal } }) {
  if (!domains?.length) throw new Error('the catalog protects no domain, so the fixture has nothing to play');
  return {
    seven: domains[0],
    vault: hosts?.[0] ?? domains[0],
    twin: 'twin.test',
    home: 'home.test',
    extension: extensionOrigin(),
    refusal,
    unparseableRefusal,
  };
}

/**
 * Serves HTTP, HTTPS and WebSockets on one port, so that a name maps there whatever the scheme.
 * @param {(request: IncomingMessage) => Site | undefined} siteFor
 */
async function webServer(siteFor) {
  const { cert, key, fingerprint } = throwawayCertificate();
  /** @type {RequestListener} */
  const answer = (request, response) => {
    const site = siteFor(request);
    if (site) site.answer(request, response);
    else response.writeHead(404).end();
  };
  const [plain, secure] = [createHttpServer(answer), createHttpsServer({ cert, key }, answer)];
  const sockets = new WebSocketServer({ noServer: true });
  for (const server of [plain, secure]) {
    server.on('upgrade', (request, socket, head) => {
      const site = siteFor(request);
      if (!site) return void socket.destroy();
      site.log(request);
      sockets.handleUpgrade(request, socket, head, (peer) => peer.on('error', () => {}).send(site.secret));
    });
  }
  const front = createServer((socket) => {
    socket.once('data', (first) => {
      socket.pause().unshift(first);
      (first[0] === TLS_HANDSHAKE ? secure : plain).emit('connection', socket);
      process.nextTick(() => socket.resume());
    });
  });
  return { fingerprint, ...(await listen(front)) };
}

/**
 * Starts the fixture. Launch the browser with its `browserFlags` and `browserPrefs`, and pass it to `run`.
 * @param {{catalog?: object}} [options] `catalog` is a whole catalog, whose first protected domain and host
 *   the fixture plays. By default it is this package's.
 */
export async function fixtureServer({ catalog = packaged('data/catalog.json') } = {}) {
  const targets = targetsOf(catalog);
  const root = await mkdtemp(join(tmpdir(), 'almanac-fixture-'));
  /** @type {Map<string, Site>} */
  const sites = new Map();

  /** @param {string} id */
  function site(id) {
    const found = sites.get(id);
    if (!found) throw new Error(`no scene ${id} is open`);
    return found;
  }

  /** @type {Fixture} */
  const fixture = {
    targets: async () => targets,
    vectors: async () => loadVectors(),
    async openScene(id, secret, host) {
      if (SCENE_ID.exec(id)?.[0] !== id) throw new Error(`${id} is not a scene id`);
      sites.set(id, new Site(secret, host, targets.home));
      const [folder, file] = [join(root, id), join(root, `${id}.txt`)];
      await Promise.all([mkdir(folder), writeFile(file, secret)]);
      return { folder, file, fileUrl: pathToFileURL(file).href };
    },
    serve: async (id, route) => site(id).serve(route),
    requested: async (id, url, contains, ms) => site(id).requested(url, contains, ms),
    async saved(id, contains) {
      site(id);
      for (const name of await readdir(join(root, id))) {
        // A partial download is renamed when it ends.
        const text = await readFile(join(root, id, name), 'utf8').catch(() => '');
        if (text.includes(contains)) return name;
      }
      return null;
    },
    async closeScene(id) {
      sites.get(id)?.close();
      sites.delete(id);
    },
  };

  const web = await webServer(({ headers: { host = '' } }) => {
    return sites.get(SCENE_ID.exec(host)?.[0] ?? '') ?? [...sites.values()].find((one) => one.host === host);
  });
  const control = await controlServer(fixture);
  const names = [targets.seven, targets.twin, targets.home].flatMap((domain) => [
    `*.${domain}`,
    `*.${domain}.`,
  ]);
  /** @type {Record<string, string>} */
  const settings = {
    resolverRules: [...names, targets.vault, `*.${targets.vault}`]
      .map((name) => `MAP ${name} 127.0.0.1:${web.port}`)
      .concat('MAP * ~NOTFOUND')
      .join(','),
    fingerprint: web.fingerprint,
    extensionFolder: fileURLToPath(new URL('extension', import.meta.url)),
    downloads: join(root, 'downloads'),
  };
  /** @param {string} text */
  const fill = (text) => text.replace(/\{\{(\w+)\}\}/g, (_, name) => settings[name]);
  /** @type {{flags: {flag: string}[], rootFlags: {flag: string}[], prefs: {path: string[], value: string}[]}} */
  const { flags, rootFlags, prefs } = packaged('data/guard-vectors.json').browser;

  return {
    ...fixture,
    /** The loopback port behind every name. */
    port: web.port,
    /** For `remoteFixture`. */
    controlUrl: control.url,
    /** They point the fixture's names here and all others at nothing, and load the fixture extension. */
    browserFlags: [...flags, ...(process.getuid?.() === 0 ? rootFlags : [])].map(({ flag }) => fill(flag)),
    /** For the profile's `Default/Preferences`. */
    browserPrefs: prefs.map(({ path, value }) => ({ path, value: fill(value) })),
    /** Stops the servers and removes the fixture's files. */
    async close() {
      for (const open of sites.values()) open.close();
      web.close();
      control.close();
      await rm(root, { recursive: true, force: true });
    },
  };
}
