// Chromium says where each URL lands. Rust, JavaScript and Go must refuse all that land on what is protected.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { protectedOrigins } from '../../protected.mjs';
import { spellings } from './spellings.mjs';
import { data, withChromium } from './support.mjs';

const COUNT = 100_000;
const SEED = Number(process.env.ALMANAC_TEST_SEED ?? 1);
const rules = data.catalog.protectedOrigins;

const under = (host, domain) => host === domain || host.endsWith(`.${domain}`);

// Each setup's rules again, on canonical text alone, so that no parser but Chromium's has a say.
const SETUPS = [
  {
    origins: ['https://localhost'],
    protect: ['bank.test', 'stra\u00dfe.test', '\u03c2.test', 'http://127.0.0.1:3000'],
    layers: [],
    refuses: (secure, host, port) =>
      ['bank.test', 'xn--strae-oqa.test', 'xn--3xa.test'].some((domain) => under(host, domain)) ||
      (secure && host === 'localhost' && port === '') ||
      (!secure && ['localhost', '127.0.0.1', '[::1]'].includes(host) && port === '3000'),
  },
  {
    origins: [],
    protect: [],
    layers: [{ name: 'allow', allow: ['example.test', 'strasse.test', 'http://127.0.0.1:*'] }],
    refuses: (secure, host) =>
      !(under(host, 'example.test') || under(host, 'strasse.test') || (!secure && host === '127.0.0.1')),
  },
];

function mustRefuse(setup, [scheme, host, port]) {
  if (rules.protectedSchemes.includes(scheme))
    return !rules.schemeExceptions.includes(`${scheme}://${host.toLowerCase()}`);
  const name = host.replace(/\.+$/, '');
  return (
    /^(http|ws)s?$/.test(scheme) &&
    (under(name, 'sliccy.ai') || setup.refuses(/^(https|wss)$/.test(scheme), name, port))
  );
}

/** Caution may cost odd spellings of ordinary sites, but never one in ASCII that lands on a plain host. */
const isUndisputed = (url, [scheme, host]) =>
  /^[!-~]*$/.test(url) && !/%|xn--/i.test(url) && /^(http|ws)s?$/.test(scheme) && /^[a-z\d.]+$/.test(host);

/** Runs in Chromium: where each URL lands, and what the JavaScript matcher says on Chromium's own parser. */
async function askChromium(json) {
  const { urls, source, rules, setups } = JSON.parse(json);
  const land = (text) => {
    const url = URL.parse(text);
    if (!url) return null;
    const [scheme, rest] = [url.protocol.slice(0, -1), url.href.slice(url.protocol.length)];
    if (rules.innerSchemes.includes(scheme)) return land(rest);
    if (scheme === 'about' && !/^(blank|srcdoc)([?#]|$)/.test(rest)) return land(`chrome://${rest}`);
    return [scheme, url.hostname, url.port];
  };
  const { protectedOrigins } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  const refused = setups.map(({ origins, ...options }) =>
    urls.map(protectedOrigins(rules, origins, options).request),
  );
  return JSON.stringify({ landings: urls.map(land), refused });
}

const run = (program, args, input, cwd) =>
  execFileSync(program, args, { input, cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });

function askRust({ origins, protect, layers }, urls) {
  assert.ok(process.env.ALMANAC_BIN, 'set ALMANAC_BIN to the almanac command, or run `cargo xtask test`');
  const options = Object.entries({ origin: origins, protect, allow: layers.flatMap((layer) => layer.allow) });
  const args = options.flatMap(([name, values]) => values.map((value) => `--${name}=${value}`));
  const questions = urls.map((request) => `${JSON.stringify({ request })}\n`).join('');
  const answers = run(process.env.ALMANAC_BIN, ['check', '--stdin', ...args], questions)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    answers.filter((answer) => answer.error),
    [],
  );
  return answers.map((answer) => answer.protected);
}

function askGo(setups, urls) {
  const module = new URL('../../../go/', import.meta.url);
  return JSON.parse(
    run('go', ['run', './protected/testdata/answer'], JSON.stringify({ setups, urls }), module),
  );
}

test(`${COUNT} generated URLs: no language lets through what Chromium resolves to a protected origin`, async (t) => {
  const vectors = [...data.protectedVectors.url, ...data.protectedVectors.request];
  const urls = [...vectors.map((vector) => vector.input), ...spellings(COUNT, SEED)];
  const setups = SETUPS.map(({ refuses, ...setup }) => setup);
  const source = readFileSync(new URL('../../protected.mjs', import.meta.url), 'utf8');
  const question = JSON.stringify({ urls, source, rules, setups });
  const chromium = JSON.parse(
    await withChromium(t, [], async (context) => (await context.newPage()).evaluate(askChromium, question)),
  );
  const languages = {
    Rust: setups.map((setup) => askRust(setup, urls)),
    'JavaScript in Node': setups.map(({ origins, ...options }) =>
      urls.map(protectedOrigins(rules, origins, options).request),
    ),
    'JavaScript in Chromium': chromium.refused,
    Go: askGo(setups, urls),
  };

  for (const [number, setup] of SETUPS.entries()) {
    const parsed = [...urls.keys()].filter((index) => chromium.landings[index]);
    const forbidden = parsed.filter((index) => mustRefuse(setup, chromium.landings[index]));
    const ordinary = parsed.filter((index) => !mustRefuse(setup, chromium.landings[index]));
    const undisputed = ordinary.filter(
      (index) => index >= vectors.length && isUndisputed(urls[index], chromium.landings[index]),
    );
    assert.ok(forbidden.length > COUNT / 5 && undisputed.length > COUNT / 100, 'the URLs fall on both sides');

    for (const [language, answers] of Object.entries(languages)) {
      await t.test(`${language}, setup ${number}`, (t) => {
        const refused = answers[number];
        assert.equal(refused.length, urls.length);
        const leaks = forbidden.filter((index) => !refused[index]);
        assert.deepEqual(
          leaks.slice(0, 20).map((index) => JSON.stringify([urls[index], chromium.landings[index]])),
          [],
        );
        assert.deepEqual(
          undisputed
            .filter((index) => refused[index])
            .slice(0, 20)
            .map((index) => urls[index]),
          [],
        );
        const cautious = ordinary.filter((index) => refused[index]).length;
        t.diagnostic(
          `refused all ${forbidden.length} forbidden, and ${cautious} of ${ordinary.length} ordinary`,
        );
      });
    }
  }
});
