import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';

export const readJson = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), 'utf8'));

export const data = {
  catalog: readJson('../../data/catalog.json'),
  protectedVectors: readJson('../../data/protected.json'),
  siteRulesVectors: readJson('../../data/site-rules.json'),
};

export function assertAllPassed({ ran, failed }) {
  assert.deepEqual(failed, []);
  const lists = [data.protectedVectors, data.siteRulesVectors].flatMap(Object.values).filter(Array.isArray);
  assert.ok(ran >= lists.flat().length, `only ${ran} vectors ran`);
}

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'almanac-protected-'));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Calls `use` with a Chromium that can resolve no name. */
export async function withChromium(t, args, use) {
  const home = temporaryFolder(t);
  const context = await chromium.launchPersistentContext(join(home, 'profile'), {
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND', '--disable-gpu', ...args],
    ignoreDefaultArgs: ['--disable-extensions'],
    chromiumSandbox: process.getuid() !== 0,
    env: { PATH: process.env.PATH, HOME: home },
  });
  try {
    return await use(context);
  } finally {
    await context.close();
  }
}
