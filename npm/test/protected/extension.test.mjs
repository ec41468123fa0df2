import assert from 'node:assert/strict';
import { copyFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertAllPassed, data, temporaryFolder, withChromium } from './support.mjs';

const FILES = ['../../protected.mjs', '../../seven.mjs', '../../site-rules.mjs', './run-vectors.mjs'];
const MANIFEST = {
  manifest_version: 3,
  name: 'vectors',
  version: '1',
  background: { service_worker: 'worker.mjs', type: 'module' },
};
const WORKER = `
import * as matcher from './protected.mjs';
import * as seven from './seven.mjs';
import * as rules from './site-rules.mjs';
import { runVectors } from './run-vectors.mjs';
globalThis.api = { ...matcher, ...seven, ...rules };
globalThis.runVectors = runVectors;
`;

test("the three files work alone in a Manifest V3 extension's service worker", {
  timeout: 300_000,
}, async (t) => {
  const extension = temporaryFolder(t);
  for (const file of FILES) copyFileSync(new URL(file, import.meta.url), join(extension, basename(file)));
  writeFileSync(join(extension, 'manifest.json'), JSON.stringify(MANIFEST));
  writeFileSync(join(extension, 'worker.mjs'), WORKER);

  await withChromium(t, [`--load-extension=${extension}`], async (context) => {
    const predicate = (worker) => worker.url().endsWith('/worker.mjs');
    const worker =
      context.serviceWorkers().find(predicate) ??
      (await context.waitForEvent('serviceworker', { predicate, timeout: 120_000 }));
    // The worker can be reached before its module has run.
    while (!(await worker.evaluate(() => 'runVectors' in globalThis))) await sleep(50);
    assertAllPassed(await worker.evaluate((data) => globalThis.runVectors(globalThis.api, data), data));

    const frames = await worker.evaluate((rules) => {
      const matcher = globalThis.api.protectedOrigins(rules, [location.origin]);
      return [location.href, `chrome-extension://${'a'.repeat(32)}/`].map(matcher.extensionFrame);
    }, data.catalog.protectedOrigins);
    assert.deepEqual(frames, [false, true]);
  });
});
