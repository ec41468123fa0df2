import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { packaged } from '../../kit/fixture/data.mjs';
import { readOptions } from '../../kit/verify/options.mjs';
import { NO_GUARD, scratch, startVerify, verify, verifyJson } from './support.mjs';

const read = (...args) => readOptions(['--guard', NO_GUARD, ...args], ['discovery', 'debugger']);

test('bad options name their cause', () => {
  assert.throws(() => readOptions(['--guard', 'guard'], []), /\{cdp\}/);
  assert.throws(() => read('--lag', '1.5'), /--lag takes a whole number/);
  assert.throws(() => read('--parallel', '0'), /--parallel takes a whole number from 1/);
  assert.throws(() => read('--capabilities', 'discover'), /unknown capability "discover"/);
  assert.throws(() => read('--browser-pref', 'a..b=1'), /PATH=VALUE/);
  assert.throws(() => read('--only', ' , '), /--only takes/);
  assert.throws(() => read('--catalog', join(scratch(), 'absent.json')), /cannot use --catalog .*ENOENT/);
});

test('a pref is JSON, or else a string', () => {
  const { browserPrefs } = read('--browser-pref', 'a.b=2', '--browser-pref', 'c=x=y');
  assert.deepEqual(browserPrefs, [
    { path: ['a', 'b'], value: 2 },
    { path: ['c'], value: 'x=y' },
  ]);
});

test('the kit exits 2 when it cannot run', async () => {
  const [row, browser] = await Promise.all([
    verify('--guard', NO_GUARD, '--only', 'nothing/*'),
    verify('--guard', NO_GUARD, '--browser', join(scratch(), 'absent')),
  ]);
  assert.deepEqual([row.status, row.stderr], [2, 'almanac-verify: no row matches "nothing/*"\n']);
  assert.equal(browser.status, 2);
  assert.match(browser.stderr, /the browser printed no WebSocket URL: .*ENOENT/);
});

test('--list prints the rows that match any glob', async () => {
  const { status, stdout } = await verify(
    '--list',
    '--only',
    'redirect/30?-post',
    '--only',
    'history/back,*/bfcache',
  );
  assert.equal(status, 0);
  assert.deepEqual(stdout.match(/^\S+/gm), [
    'history/back',
    'history/bfcache',
    'redirect/303-post',
    'redirect/307-post',
  ]);
});

test("the fixture plays another product's domain, from a catalog as a Windows editor saves it", async () => {
  const catalog = packaged('data/catalog.json');
  Object.assign(catalog.protectedOrigins, { domains: ['product.test'], hosts: [] });
  const file = join(scratch(), 'catalog.json');
  writeFileSync(file, `\ufeff${JSON.stringify(catalog, null, 2).replaceAll('\n', '\r\n')}`);
  const { rows } = await verifyJson(
    '--guard',
    NO_GUARD,
    '--catalog',
    file,
    '--only',
    'navigation/vault,navigation/link',
  );
  const evidence = rows.map(({ legs }) => legs.guarded.findings[0].evidence);
  assert.match(
    evidence.join('\n'),
    /^GET https:\/\/product\.test\/target\nGET https:\/\/\w+\.product\.test\/target$/,
  );
});

test('an interrupted run removes its profile and its files', async () => {
  const temporary = scratch();
  const ours = () => readdirSync(temporary).filter((name) => name.startsWith('almanac-'));
  const child = startVerify(['--guard', NO_GUARD, '--parallel', '1'], { TMPDIR: temporary });
  await once(child.stderr, 'data');
  assert.equal(ours().length, 2);
  child.kill('SIGINT');
  assert.deepEqual(await once(child, 'exit'), [130, null]);
  assert.deepEqual(ours(), []);
});

test('an interrupt also stops a guard that has not printed its URL yet', async (t) => {
  const server = createServer().listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const guard = `"${process.execPath}" -e "net.connect(${server.address().port}, '127.0.0.1')" {cdp}`;
  const child = startVerify(['--guard', guard, '--timeout', '120000']);
  const [socket] = await once(server, 'connection');
  child.kill('SIGINT');
  const [exit] = await Promise.all([once(child, 'exit'), once(socket.resume(), 'close')]);
  assert.deepEqual(exit, [130, null]);
});
