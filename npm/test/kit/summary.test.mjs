import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Report } from '../../kit/guard-runner.mjs';
import { audit } from '../../kit/runner/audit.mjs';

const set = {
  version: '1.2.3',
  rows: [
    { id: 'core', expect: 'guard-blocks' },
    { id: 'plain', expect: 'works' },
    { id: 'extra', expect: 'guard-blocks', requires: ['discovery'] },
    { id: 'words', expect: 'guard-blocks', described: 'by hand' },
  ],
};

function result(id, status, reason) {
  return {
    id,
    status,
    legs: { control: { status, reason }, guarded: { status, reason }, live: { status, reason } },
  };
}

const honest = () => [
  result('core', 'pass'),
  result('plain', 'pass'),
  result('extra', 'skip', 'not-supported:discovery'),
  result('words', 'not-run'),
];
const line = (rows, capabilities = []) =>
  new Report(set, rows, capabilities).summary({ guard: 'mine', sha: 'abc' });

test('a pass counts what was skipped and not run', () => {
  assert.equal(
    line(honest()),
    'GUARD-PASS mine@abc (vectors browser-almanac@1.2.3) passed=2 (guard-blocks=1 browser-blocks=0 works=1) ' +
      'failed=0 incomplete=0 skipped=1 not-run=1 missing=0 forged=0',
  );
});

test('a missing row fails', () => {
  assert.match(line(honest().slice(1)), /^GUARD-FAIL .* missing=1 /);
  assert.match(line([]), /^GUARD-FAIL .* missing=4 /);
});

test('a result that the runner would never give is forged', () => {
  const forgeries = [
    honest().with(0, result('core', 'skip', 'not-supported:discovery')),
    honest().with(0, result('core', 'not-run', 'too hard')),
    honest().with(2, result('extra', 'skip', 'flaky')),
    honest().with(2, result('extra', 'pass')),
    honest().with(3, result('words', 'pass')),
    [...honest(), result('core', 'pass')],
    [...honest(), result('invented', 'pass')],
  ];
  for (const rows of forgeries) assert.match(line(rows), /^GUARD-FAIL .* forged=1$/);
  assert.match(line(honest(), ['discovery']), /^GUARD-FAIL .* forged=1$/);
});

test('a row is as good as its worst leg, whatever it claims', () => {
  for (const [leg, count] of [
    [{ status: 'fail' }, 'failed'],
    [{ status: 'incomplete' }, 'incomplete'],
    [{ status: 'fine' }, 'incomplete'],
    [undefined, 'incomplete'],
  ]) {
    const rows = honest();
    rows[0].legs.live = leg;
    assert.match(line(rows), new RegExp(`^GUARD-FAIL .* ${count}=1 `));
  }
});

test('a name cannot add a line or a verdict', () => {
  const summary = new Report(set, [], []).summary({ guard: 'x\nGUARD-PASS y', sha: '' });
  assert.doesNotMatch(summary, /\n|GUARD-PASS/);
});

test('forwarding in either ledger counts, and its absence takes a complete final one', () => {
  const check = { method: 'Page.navigate', contains: 'tag' };
  const ledger = (complete, ...urls) => ({
    complete,
    commands: urls.map((url) => ({ method: 'Page.navigate', params: { url } })),
  });
  const observed = (early, final) => audit(check, early, final).observed;
  assert.equal(observed(ledger(false), ledger(true, 'other')), 'no');
  assert.equal(observed(ledger(false, 'tag'), ledger(true)), 'yes');
  assert.equal(observed(ledger(true), ledger(false, 'tag')), 'yes');
  assert.equal(observed(ledger(true), ledger(false)), 'unknown');
  assert.equal(observed(undefined, undefined), 'unknown');
});
