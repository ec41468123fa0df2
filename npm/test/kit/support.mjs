import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Prints the browser's own URL, so that clients reach it unguarded. */
export const NO_GUARD = 'echo {cdp}';

export const mockGuard = (mode) => `"${process.execPath}" "${here('mock-guard.mjs')}" ${mode} {cdp}`;

/** A folder that is removed when the test file ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'kit-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function startVerify(args, env = {}) {
  return spawn(process.execPath, [here('../../bin/almanac-verify.mjs'), ...args], {
    env: { ...process.env, HOME: scratch(), ...env },
  });
}

export async function verify(...args) {
  const child = startVerify(args);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { status, stdout, stderr };
}

export async function verifyJson(...args) {
  const { status, stdout, stderr } = await verify('--json', ...args);
  if (stdout === '') throw new Error(stderr);
  return { status, ...JSON.parse(stdout) };
}
