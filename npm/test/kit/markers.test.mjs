import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { markerSearch } from '../../kit/runner/markers.mjs';
import { selectRows } from '../../kit/runner/select.mjs';

const seeded = (seed, length) => createHash('sha512').update(String(seed)).digest('hex').slice(0, length);

const ENCODINGS = {
  plain: (text) => text,
  capitals: (text) => text.toUpperCase(),
  base64: (text) => Buffer.from(text).toString('base64'),
  'base64 of UTF-16': (text) => Buffer.from(text, 'utf16le').toString('base64'),
  hex: (text) => Buffer.from(text).toString('hex'),
  percent: (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'),
  bytes: (text) => [...Buffer.from(text)],
  'quoted-printable': (text) => text.replace(/.{9}/g, '$&=\r\n'),
};

test('a marker is found in every encoding and at every offset, and another marker is not', () => {
  for (let seed = 0; seed < 200; seed++) {
    const [marker, other] = [`s${seeded(seed, 20)}`, `s${seeded(`other ${seed}`, 20)}`];
    const text = seeded(`before ${seed}`, seed % 17) + marker + seeded(`after ${seed}`, seed % 5);
    for (const [name, encode] of Object.entries(ENCODINGS)) {
      const message = { result: { nested: [encode(text)] } };
      assert.ok(markerSearch(marker)(message), `${name}, seed ${seed}`);
      assert.equal(markerSearch(other)(message), undefined, `${name}, seed ${seed}`);
    }
  }
});

test('a glob takes every character but * and ? literally', () => {
  const alphabet = '.+()[]{}^$|\\/-ab';
  for (let seed = 0; seed < 200; seed++) {
    const id = [...seeded(seed, 8)].map((digit) => alphabet[Number.parseInt(digit, 16)]).join('');
    const rows = [{ id }, { id: 'zzzzzzzz' }];
    for (const glob of [id, `${id.slice(0, 3)}*`, `?${id.slice(1)}`])
      assert.deepEqual(selectRows(rows, [glob]), [{ id }]);
  }
});
