// The guard beside a direct connection. Run it in a private network namespace, with ALMANAC_BIN set:
//   node npm/bench/guard.mjs [--navigations N]
import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import {
  ALMANAC,
  attachGuard,
  cleaner,
  dial,
  launchGuard,
  startBrowser,
  startWeb,
} from '../test/guard/support.mjs';

/** @typedef {Awaited<ReturnType<typeof openTab>>} Tab */

const SITE = 'http://shop.test';
const BIG = 20_000_000;
const HEAVY_PAGE = Array.from({ length: 100 }, (_, index) => `<script async src=/${index}.js></script>`).join(
  '',
);

/** @type {{name: string, goal: number, rounds: number, batch: number, run: (tab: Tab) => Promise<unknown>}[]} */
const MEASURES = [
  {
    name: 'Runtime.evaluate round trip',
    goal: 1.15,
    rounds: 60,
    batch: 100,
    run: (tab) => tab.evaluate('1'),
  },
  { name: '20 MB reply', goal: 1.1, rounds: 15, batch: 1, run: (tab) => tab.evaluate(`'x'.repeat(${BIG})`) },
  { name: 'page with 100 subresources', goal: 1.25, rounds: 30, batch: 1, run: (tab) => tab.load('/heavy') },
];

/** A tab with the domains on that Playwright and Puppeteer turn on. @param {any} defer @param {string} url */
async function openTab(defer, url) {
  const client = await dial(defer, url);
  const tab = await client.open(`${SITE}/popup`);
  await Promise.all(['Page', 'Runtime', 'Network'].map((domain) => tab.send(`${domain}.enable`, {})));
  /** @param {string} path */
  async function load(path) {
    const loaded = client.waitEvent((event) => event.method === 'Page.loadEventFired', 60_000);
    await tab.send('Page.navigate', { url: SITE + path });
    if (!(await loaded)) throw new Error(`${path} did not load`);
    client.events.length = 0;
  }
  return { evaluate: tab.evaluate, load };
}

/** @param {number[]} values */
function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Takes turns among the tabs, so that drift hits all alike. @param {Tab[]} tabs @param {typeof MEASURES[0]} measure */
async function medians(tabs, { rounds, batch, run }) {
  const times = tabs.map(() => /** @type {number[]} */ ([]));
  for (let round = -2; round < rounds; round++) {
    for (const turn of tabs.keys()) {
      const index = (turn + Math.abs(round)) % tabs.length;
      for (let call = 0; call < batch; call++) {
        const start = performance.now();
        await run(tabs[index]);
        if (round >= 0) times[index].push(performance.now() - start);
      }
    }
  }
  return times.map(median);
}

/** @param {{child: {pid?: number}}} guard */
function resident({ child }) {
  const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)], { encoding: 'utf8' });
  return `${((Number(kibibytes) * 1024) / 1e6).toFixed(1)} MB`;
}

const { values } = parseArgs({ options: { navigations: { type: 'string', default: '10000' } } });
const navigations = Number(values.navigations);
if (!ALMANAC) throw new Error('set ALMANAC_BIN to a release build of almanac');
if (!Number.isInteger(navigations) || navigations < 0) throw new Error('--navigations takes a whole number');

const defer = cleaner();
try {
  const scripts = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`/${index}.js`, 'void 0']));
  const web = await startWeb(defer, { '/heavy': HEAVY_PAGE, ...scripts });
  const piped = await launchGuard(defer, web);
  console.log(`idle memory: ${resident(piped)} (goal: under 30 MB)`);
  const direct = await startBrowser(defer, web);
  const attached = await attachGuard(defer, await startBrowser(defer, web));
  const tabs = await Promise.all([direct, piped, attached].map(({ url }) => openTab(defer, url)));

  for (const measure of MEASURES) {
    const [base, ...guarded] = await medians(tabs, measure);
    const [pipe, cdp] = guarded.map((time) => `${(time / base).toFixed(2)}x`);
    console.log(
      `${measure.name}: direct ${base.toFixed(3)} ms, guard ${pipe}, with --cdp ${cdp} (goal: ${measure.goal}x)`,
    );
  }

  for (let done = 0; done <= navigations; done++) {
    if (done % Math.ceil(navigations / 5) === 0)
      console.log(`memory after ${done} navigations: ${resident(piped)}`);
    await tabs[1].load(`/popup?${done}`);
    web.requests.length = 0;
  }
} finally {
  await defer.run();
}
