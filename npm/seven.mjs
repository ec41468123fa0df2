// Which tabs are seven's? This file imports nothing, so that an extension can ship it alone.

/**
 * The origin of `url` if that is one of seven's or one of `extraOrigins`, and otherwise `undefined`.
 *
 * This recognises the app, for ranking. To keep automation out of it, use `protected.mjs`.
 *
 * @param {import('browser-almanac').Seven} seven The catalog's `seven`.
 * @param {string} url
 * @param {readonly string[]} [extraOrigins] Where else the app is served, such as `http://localhost:3000`.
 * @returns {string | undefined}
 */
export function sevenOrigin(seven, url, extraOrigins = []) {
  const extra = extraOrigins.map((text) => {
    const origin = parse(text);
    if (origin && origin.href.replace(/\/$/, '').toLowerCase() === originOf(origin)) return originOf(origin);
    throw new TypeError(`${JSON.stringify(text)} is not an origin; write it like https://app.example.com`);
  });
  const parsed = parse(url);
  return parsed && (extra.includes(originOf(parsed)) || isSeven(seven, parsed))
    ? originOf(parsed)
    : undefined;
}

/** @type {(seven: import('browser-almanac').Seven, url: URL) => boolean} */
function isSeven(seven, url) {
  if (url.protocol !== `${seven.originScheme}:` || url.port !== '') return false;
  const found = new RegExp(seven.originHostPattern).exec(url.hostname.toLowerCase());
  const label = found?.[1] ?? '';
  return (
    found !== null &&
    !seven.excludedLabels.includes(label) &&
    !seven.excludedLabelPrefixes.some((prefix) => label.startsWith(prefix))
  );
}

/** @type {(text: string) => URL | undefined} The URL, if it has a host. */
function parse(text) {
  try {
    const url = new URL(text);
    return url.host === '' ? undefined : url;
  } catch {
    return undefined;
  }
}

/** @type {(url: URL) => string} Unlike `url.origin`, this also names an extension's origin in Node. */
function originOf(url) {
  return `${url.protocol}//${url.host.toLowerCase()}`;
}
