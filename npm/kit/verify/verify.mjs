/** @import { RowResult, VectorSet } from '../runner/types.mjs' */
import { WebSocket } from 'ws';
import { fixtureServer } from '../fixture.mjs';
import { connect, Report, run } from '../guard-runner.mjs';
import { messageOf, within } from '../runner/time.mjs';
import { START_MS, startBrowser } from './browser.mjs';
import { startProgram } from './program.mjs';
import { startTap } from './tap.mjs';

/**
 * Starts the fixture, the browser and the guard, and runs the set.
 * @param {VectorSet} set
 * @param {ReturnType<typeof import('./options.mjs').readOptions>} options
 * @param {import('./program.mjs').Defer} defer
 * @param {(result: RowResult, done: number, total: number) => void} onRow
 */
export async function verify(set, options, defer, onRow) {
  const { capabilities, parallel, timeout, only } = options;
  const fixture = await fixtureServer({ catalog: options.catalog });
  defer(fixture.close);
  const browser = await startBrowser({
    executable: options.browser,
    flags: [...options.browserFlags, ...fixture.browserFlags],
    prefs: [...options.browserPrefs, ...fixture.browserPrefs],
    defer,
  });
  const tap = await startTap(browser.url, options.lag);
  defer(tap.close);

  /** @param {string} url */
  function dial(url) {
    const socket = new WebSocket(url, { perMessageDeflate: false });
    defer(() => socket.terminate());
    return connect(socket);
  }
  const version = dial(browser.url).then((client) => client.send('Browser.getVersion'));
  const { product } = await within(version, START_MS, 'the first command to the browser');
  const about = { executable: browser.executable, product: String(product) };

  const command = options.guard.replaceAll('{cdp}', tap.url);
  let guard;
  try {
    guard = await startProgram('the guard', command, [], { defer, timeout, shell: true, echoed: tap.url });
  } catch (error) {
    return {
      report: new Report(set, [], capabilities),
      browser: about,
      guardOutput: messageOf(error).split('\n'),
    };
  }

  const { url } = guard;
  const clientFactory = async () => ({
    client: await dial(url),
    observer: await dial(browser.url),
    ledger: tap.openLedger(),
  });
  const report = await run(set, { clientFactory, fixture, capabilities, parallel, timeout, only, onRow });
  return { report, browser: about, guardOutput: guard.output };
}
