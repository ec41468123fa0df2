// What a schema cannot say about the vectors.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { packaged } from '../../kit/fixture/data.mjs';
import { loadVectors } from '../../kit/fixture.mjs';

const { families } = packaged('data/guard-vectors.json');
const { $defs } = packaged('data/schema/guard-vectors.schema.json');
const { rows, capabilities } = loadVectors();
const runnable = rows.filter((row) => !row.described);
const offenders = (list, isWrong) => list.filter(isWrong).map(({ id }) => id);

test('there are at least 120 distinct scenarios that need a guard', () => {
  const scenario = ({ steps, inputs }) => JSON.stringify([steps, inputs]);
  const scenarios = new Set(runnable.filter((row) => row.expect === 'guard-blocks').map(scenario));
  assert.ok(scenarios.size >= 120, `only ${scenarios.size}`);
  assert.equal(new Set(rows.map(({ id }) => id)).size, rows.length);
});

test('every family and capability has rows, and rows name no others', () => {
  assert.deepEqual(new Set(runnable.map(({ family }) => family)), new Set(families.map(({ name }) => name)));
  assert.deepEqual(new Set(runnable.flatMap(({ requires = [] }) => requires)), new Set(capabilities));
  assert.deepEqual(
    offenders(rows, ({ id, family }) => !id.startsWith(`${family}/`)),
    [],
  );
});

test('no row of a core family can be skipped', () => {
  const core = families.filter((family) => family.core).map(({ name }) => name);
  assert.deepEqual(
    offenders(rows, (row) => core.includes(row.family) && row.requires),
    [],
  );
});

test('every word is in its vocabulary', () => {
  for (const { id, expect, subject, steps, observations } of runnable) {
    const checks = [...observations.map(({ when }) => when), ...steps.flatMap(({ until = [] }) => until)];
    const words = {
      GuardExpectation: [expect],
      GuardSubject: [subject],
      GuardAction: steps.map((step) => step.do),
      GuardRole: steps.map(({ role }) => role),
      GuardActor: [...steps, ...checks].map(({ by }) => by),
      GuardCheckKind: checks.map(({ check }) => check),
      GuardWanted: observations.flatMap(({ control, guarded }) => [control, guarded]),
    };
    for (const [type, used] of Object.entries(words)) {
      for (const word of used.filter(Boolean))
        assert.ok($defs[type].examples.includes(word), `${id}: ${word}`);
    }
  }
});

test('every step that a row refers to exists', () => {
  const dangles = ({ steps, observations, live, inputs = [] }) => {
    const names = [...steps.map((step) => step.as), ...inputs.map(({ name }) => name)];
    const references = JSON.stringify([steps, observations, live]).matchAll(/"(?:on|after|step)":"(\w+)"/g);
    return [...references].some(([, name]) => !names.includes(name));
  };
  assert.deepEqual(offenders(runnable, dangles), []);
});

test('every row has a live leg, and observes something in its control', () => {
  const observes = ({ control = 'yes' }) => control !== 'either';
  assert.deepEqual(
    offenders(runnable, (row) => !row.live || !row.observations.some(observes)),
    [],
  );
});

test('no client is told the secret, so an echo cannot look like a leak', () => {
  const tells = (step) =>
    step.by !== 'person' &&
    !['serve', 'wait'].includes(step.do) &&
    JSON.stringify(step).includes('{{secret}}');
  assert.deepEqual(
    offenders(runnable, ({ steps }) => steps.some(tells)),
    [],
  );
});

test('a Debugger method that stage 1 does not admit is never one that a guard must answer', () => {
  const admitted = packaged('data/debugger-stage1.json')
    .methods.filter((one) => one.admitted)
    .map(({ method }) => method);
  const needed = runnable
    .flatMap(({ steps }) => steps)
    .filter(
      ({ by, role, method }) => by !== 'person' && role !== 'optional' && method?.startsWith('Debugger.'),
    );
  assert.deepEqual(new Set(needed.map(({ method }) => method)), new Set(admitted));
});
