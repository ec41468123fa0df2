// The conformance kit, against our own guard.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { cleaner, NEEDED, temporaryFolder } from './support.mjs';

const VERIFY = fileURLToPath(new URL('../../bin/almanac-verify.mjs', import.meta.url));

for (const lag of [0, 100]) {
  test(`almanac-verify passes the guard with ${lag} ms of lag, and skips no row`, async (t) => {
    const defer = cleaner();
    t.after(defer.run);
    const env = { ...process.env, HOME: await temporaryFolder(defer) };
    const args = [
      VERIFY,
      '--name=almanac',
      '--guard="$ALMANAC_BIN" guard --cdp {cdp}',
      `--browser-flag=${NEEDED.flag}`,
      `--browser-pref=${NEEDED.pref}`,
      `--lag=${lag}`,
    ];
    const { error, stdout, stderr } = await new Promise((done) => {
      execFile(process.execPath, args, { env }, (error, stdout, stderr) => done({ error, stdout, stderr }));
    });
    const line = stdout.trim().split('\n').at(-1);
    t.diagnostic(line);
    assert.match(line, /^GUARD-PASS almanac@.* skipped=0 /, stdout || stderr);
    assert.equal(error, null);
  });
}
