import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { discover, pick } from 'browser-almanac/discovery';
import { useTemporaryHome } from './support.mjs';

const home = useTemporaryHome();

/** A browser's HTTP side. It is in this process, so it answers only if a call leaves the event loop free. */
async function fakeBrowser(t) {
  const server = createServer(({ url, headers }, response) => {
    const version = {
      Browser: 'Edg/140.0.1.2',
      webSocketDebuggerUrl: `ws://${headers.host}/devtools/browser/a`,
    };
    const tabs = ['http://localhost:3000/app', 'https://example.com/'].map((url, id) => ({
      id: String(id),
      type: 'page',
      title: 'A tab',
      url,
    }));
    response.end(JSON.stringify(url === '/json/version' ? version : tabs));
  }).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  return server.address().port;
}

test('the list is the one that the command prints', async () => {
  const list = await discover({ sources: ['installed'], engine: 'all' });
  const printed = execFileSync(
    process.env.ALMANAC_BIN,
    'list --json --sources installed --engine all'.split(' '),
  );
  assert.deepEqual(list, JSON.parse(printed));
  assert.ok(['chromium', 'firefox-esr'].every((id) => list.entries.some((entry) => entry.id === id)));
});

test("it takes the command's options, as one value or several", async (t) => {
  const port = await fakeBrowser(t);
  const options = { sources: 'flag', origin: 'http://localhost:3000', tabs: true, timeout: 60_000 };
  const { entries, pick } = await discover({ ...options, cdp: port });
  assert.equal(pick, `cdp:127.0.0.1:${port}`);
  const urls = (tabs) => tabs.map(({ url }) => url);
  assert.deepEqual(urls(entries[0].endpoint.sevenTabs), ['http://localhost:3000']);
  assert.deepEqual(urls(entries[0].endpoint.tabs), ['https://example.com/']);

  const probed = await discover({ sources: ['probe'], probePorts: port, timeout: 60_000, explain: true });
  assert.deepEqual([probed.entries[0].endpoint.source, probed.skipped], ['probe', []]);
});

test('pick chooses only among what is named', async (t) => {
  const port = await fakeBrowser(t);
  const only = { sources: ['installed'], timeout: 60_000 };
  assert.equal((await pick(only)).kind, 'installed');
  assert.equal((await pick({ ...only, cdp: [`localhost:${port}`] })).name, 'Microsoft Edge');
  await assert.rejects(pick({ ...only, profile: 'idle' }), { code: 'ERR_NOT_FOUND', message: /"idle"/ });
});

test('an overlay is an object, or a file as Windows saves it', async () => {
  const file = join(home, 'overlay.json');
  writeFileSync(file, '\ufeff{\r\n"minChromiumMajor": 9000\r\n}\r\n');
  for (const catalog of [file, { minChromiumMajor: 9000 }]) {
    assert.equal((await discover({ sources: [], catalog })).minChromium, 9000);
  }
});

test('a bad option rejects, and names itself', async () => {
  for (const [options, code, message] of [
    [{ source: ['installed'] }, 'ERR_INVALID_INPUT', /unknown field `source`.*`sources`/],
    [{ sources: ['instaled'] }, 'ERR_INVALID_INPUT', /^sources: "instaled" is not a source/],
    [{ engine: 'webkit' }, 'ERR_INVALID_INPUT', /^engine: "webkit" is not an engine/],
    [{ timeout: -1 }, 'ERR_INVALID_INPUT', /^timeout: /],
    [{ probePorts: [70000] }, 'ERR_INVALID_INPUT', /^probePorts\[0\]: /],
    [{ origin: 'example.com' }, 'ERR_INVALID_INPUT', /https:\/\/example\.com/],
    [{ catalog: join(home, 'absent.json') }, 'ERR_CATALOG', /absent\.json: No such file/],
    [{ catalog: { browsers: 3 } }, 'ERR_CATALOG', /\$\.browsers/],
  ]) {
    for (const call of [discover, pick]) await assert.rejects(call(options), { code, message });
  }
});

test('without an addon the import works and each call rejects', async () => {
  for (const name of ['discovery', 'discovery.mjs']) {
    cpSync(new URL(`../../${name}`, import.meta.url), join(home, 'bare', name), { recursive: true });
  }
  const bare = await import(join(home, 'bare/discovery.mjs'));
  assert.deepEqual(Object.keys(bare), ['discover', 'launch', 'pick', 'stop']);
  for (const call of Object.values(bare)) {
    await assert.rejects(call(), { code: 'ERR_NATIVE_UNAVAILABLE', message: new RegExp(process.platform) });
  }
});
