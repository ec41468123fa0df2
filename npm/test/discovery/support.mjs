import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';

/** Launch options for a Chromium that reaches nothing a test did not start. */
export const QUIET = {
  browser: 'chromium',
  headless: true,
  timeout: 90_000,
  flags: [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--disable-quic',
    '--disable-gpu',
  ],
};
export const HEADLESS = { ...QUIET, tempProfile: true };

/** Gives this process an empty home until its tests end. */
export function useTemporaryHome() {
  const home = mkdtempSync(join(tmpdir(), 'almanac-home-'));
  for (const name of Object.keys(process.env)) {
    if (/^(XDG_|CHROME_PATH$|ALMANAC_CATALOG$)/.test(name)) delete process.env[name];
  }
  process.env.HOME = home;
  after(() => rmSync(home, { recursive: true, force: true }));
  return home;
}

export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
