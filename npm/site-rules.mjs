// Advice for a tool that takes its own snapshots and makes its own clicks. It cannot bind a client that
// may run script. This file imports nothing, so that an extension can ship it alone.

/** @typedef {import('browser-almanac/site-rules.json').Field} Field */
/** @typedef {import('browser-almanac/site-rules.json').Click} Click */

/** @typedef {readonly string[] | ((origin: string) => boolean)} Allowed The origins that a form may post to. */

/**
 * @typedef {object} SiteRules
 * @property {(url: string) => boolean} signIn Whether it is a dedicated identity provider's URL, where
 *   control should pass to the person.
 * @property {(field: Field) => boolean} secretField Whether its value must never be serialised.
 * @property {(click: Click, allowed?: Allowed) => boolean} consequential Whether it needs a person's yes.
 *   A form that posts back to its own page's origin, by a relative action or none, needs none.
 */

// How many neighbouring words may be written together, as in `one_time_code`.
const MAX_JOINED = 3;
// Stands for the page when a form's action is relative.
const OWN_PAGE = 'https://own-page.invalid/';
const WEB_PROTOCOLS = ['https:', 'http:'];

/**
 * Builds the site rules. It throws if they are missing, or list a provider that could never match.
 *
 * @param {import('browser-almanac').SiteRulesData | undefined} rules The catalog's `siteRules`.
 * @returns {SiteRules}
 */
export function siteRules(rules) {
  if (!rules?.secretField) {
    throw new TypeError('$.siteRules: missing, so no sign-in provider or secret field is known');
  }
  const hosts = new Set(rules.signIn.hosts.map(providerHost));
  const tenantSuffixes = rules.signIn.tenantDomains.map((name) => `.${providerHost(name)}`);
  const { names, tokenMinLength } = rules.secretField;
  const types = lower(rules.secretField.types);
  const tokens = lower(rules.secretField.autocomplete);
  const prefixes = lower(rules.secretField.autocompletePrefixes);
  const suggestsSecret = wordFinder(names);
  const soundsConsequential = wordFinder(rules.consequential);

  /** @type {(token: string) => boolean} */
  const isSecretToken = (token) => tokens.includes(token) || prefixes.some((it) => token.startsWith(it));

  return {
    signIn(text) {
      const url = parse(text);
      if (!url || !WEB_PROTOCOLS.includes(url.protocol)) return false;
      const host = url.hostname.replace(/(?<!\.)\.+$/, '');
      return hosts.has(host) || tenantSuffixes.some((suffix) => host.endsWith(suffix));
    },
    // `getAttribute` gives null for what is absent.
    secretField: ({ type, autocomplete, name, id, value }) =>
      types.includes((type ?? '').trim().toLowerCase()) ||
      (autocomplete ?? '').toLowerCase().split(/\s+/).some(isSecretToken) ||
      suggestsSecret(name ?? '') ||
      suggestsSecret(id ?? '') ||
      looksSecret(String(value ?? ''), tokenMinLength),
    consequential: ({ name, method, action }, allowed = []) =>
      soundsConsequential(name ?? '') ||
      (method?.trim().toLowerCase() === 'post' && !mayPostTo(action ?? '', allowed)),
  };
}

/** @type {(list: import('browser-almanac').WordList) => (name: string) => boolean} */
function wordFinder(list) {
  const [parts, listed, except] = [
    lower(list.parts),
    new Set(lower(list.words)),
    new Set(lower(list.except)),
  ];
  return (name) => {
    // A page can put these inside a word without changing how it reads.
    const visible = name.replace(/[\u00ad\u200b-\u200d\u2060\ufeff]/g, '');
    const runs = visible.match(/\p{Alphabetic}+/gu) ?? [];
    const text = lower(runs)
      .filter((run) => !except.has(run))
      .join(' ');
    if (parts.some((part) => text.includes(part))) return true;
    const words = lower(runs.flatMap((run) => run.split(/(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])/)));
    return words.some((_, start) => {
      const neighbours = words.slice(start, start + MAX_JOINED);
      return neighbours.some((_, last) => listed.has(neighbours.slice(0, last + 1).join('')));
    });
  };
}

/** @type {(value: string, tokenMinLength: number) => boolean} */
function looksSecret(value, tokenMinLength) {
  return (
    value.split(/[^\w.-]+/).some((run) => run.startsWith('eyJ') && run.split('.').length >= 3) ||
    value.split(/[^\w+/=-]+/).some((run) => run.length >= tokenMinLength && isRandom(run)) ||
    value.split(/[^\d \u00a0-]+/).some(isCardNumber)
  );
}

/** @type {(token: string) => boolean} Words and version numbers seldom mix letters and digits for long. */
function isRandom(token) {
  return token.split(/[^a-z\d]+/i).some((run) => run.length >= 6 && /\d/.test(run) && /\D/.test(run));
}

/** @type {(run: string) => boolean} */
function isCardNumber(run) {
  const digits = run.replace(/\D/g, '');
  if (digits.length < 13 || digits.length > 19) return false;
  const luhn = [...digits].reverse().map((digit, index) => Number(digit) * (1 + (index % 2)));
  return luhn.reduce((sum, term) => sum + (term > 9 ? term - 9 : term), 0) % 10 === 0;
}

/** @type {(action: string, allowed: Allowed) => boolean} */
function mayPostTo(action, allowed) {
  const url = parse(action);
  if (!url) return parse(action, OWN_PAGE)?.href.startsWith(OWN_PAGE) ?? false;
  if (!WEB_PROTOCOLS.includes(url.protocol)) return false;
  return typeof allowed === 'function'
    ? allowed(url.origin)
    : allowed.some((it) => parse(it)?.origin === url.origin);
}

/** @type {(name: string) => string} */
function providerHost(name) {
  const host = /[/:@]/.test(name) ? '' : (parse(`https://${name}`)?.hostname.replace(/\.$/, '') ?? '');
  if (/^[\w-]+(\.[\w-]+)*$/.test(host)) return host;
  throw new TypeError(
    `$.siteRules.signIn: "${name}" can never match; write a bare host name, like example.com`,
  );
}

/** @type {(text: string, base?: string) => URL | undefined} */
function parse(text, base) {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** @type {(words: readonly string[]) => string[]} */
function lower(words) {
  return words.map((word) => word.toLowerCase());
}
