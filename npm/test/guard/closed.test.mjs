// Whatever dies, no client keeps its access.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attachGuard, cleaner, dial, eventually, launchGuard, startBrowser, startWeb } from './support.mjs';

const isRunning = (pid) => {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
};

test('when the guard is killed, its clients are cut off and its browser exits', async (t) => {
  const defer = cleaner();
  t.after(defer.run);
  const guard = await launchGuard(defer, await startWeb(defer));
  const client = await dial(defer, guard.url);
  const tab = await client.open('http://shop.test/form');

  guard.child.kill('SIGKILL');
  await client.closed;
  await assert.rejects(tab.evaluate('1'), /closed/);
  await eventually('the browser to exit', () => !isRunning(guard.browserPid));
});

test('when the browser is killed, the guard says so to its clients and fails', async (t) => {
  const defer = cleaner();
  t.after(defer.run);
  const guard = await launchGuard(defer, await startWeb(defer));
  const client = await dial(defer, guard.url);
  await client.send('Browser.getVersion');

  process.kill(guard.browserPid, 'SIGKILL');
  assert.deepEqual(await client.closed, { code: 1008, reason: 'the browser closed its connection' });
  assert.deepEqual(await guard.exited, [1, null]);
  await eventually('its message', () => /the browser ended.*SIGKILL/.test(guard.stderr));
});

for (const signal of ['SIGKILL', 'SIGTERM']) {
  test(`after ${signal} to an attached guard, the browser goes on with nothing of the client's`, async (t) => {
    const defer = cleaner();
    t.after(defer.run);
    const web = await startWeb(defer);
    const browser = await startBrowser(defer, web);
    const guard = await attachGuard(defer, browser);
    const [client, person] = [await dial(defer, guard.url), await dial(defer, browser.url)];
    await client.send('Target.createBrowserContext');
    await client.send('Target.setAutoAttach', {
      autoAttach: true,
      waitForDebuggerOnStart: false,
      flatten: true,
    });
    const tab = await client.open('http://shop.test/form');
    await tab.send('Page.enable');
    await tab.send('Page.addScriptToEvaluateOnNewDocument', { source: 'window.planted = true' });

    guard.child.kill(signal);
    await client.closed;
    assert.deepEqual(await guard.exited, signal === 'SIGTERM' ? [0, null] : [null, signal]);
    await assert.rejects(dial(defer, guard.url), /cannot connect/);
    await eventually('the context to go', async () => {
      return (await person.send('Target.getBrowserContexts')).browserContextIds.length === 0;
    });
    const theirs = await person.attach(tab.targetId);
    await theirs.send('Page.navigate', { url: 'http://bank.test/account' });
    await eventually('the page to run', () => web.seen('http://bank.test/beat').length > 0);
    assert.equal(await theirs.evaluate('window.planted'), undefined);
  });
}
