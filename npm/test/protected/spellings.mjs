// Seeded spellings of URLs in and near the protected origins.

const words = (text) => text.split(' ');

const HOSTS = words(
  'sliccy.ai seven.sliccy.ai vault.sliccy.ai xn--a.sliccy.ai xn--bcher-kva.sliccy.ai a_b.sliccy.ai notsliccy.ai ' +
    'sliccy.ai.example.test example.test www.example.test other.test bank.test www.bank.test mybank.test localhost ' +
    'stra\u00dfe.test stra\u1e9ee.test strasse.test xn--strae-oqa.test b\u00fccher.test bu\u0308cher.test ' +
    '\u03c2.test \u03a3.test \u05d0.sliccy.ai 1.\u05d0.sliccy.ai 127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.01 ' +
    '0x7f000001 127.0.0.2 127.0.0.+1 \uff0573liccy.ai 127.0x.0.1 127.0.0.1.0 [::1] [0:0::0:1] [::0.0.0.1] [::ffff:127.0.0.1] [[::1]] [::2]',
);
const PAGES = words('settings newtab new-tab-page blank srcdoc version');
const WRAPPERS = words('blob: view-source: filesystem: BLOB: view-source:blob: view-source://');
const OWN_SCHEMES = words('chrome: about: devtools: chrome-extension: chrome-untrusted: file: edge:');
const SLASHES = ['', ...words('/ \\\\ /\\ \\/ /// //// //\t/')];
const USERS = words(
  'me@ a:b@ @ a@b@ sliccy.ai@ sliccy.ai:443@ sliccy.ai\\@ sliccy.ai#@ sliccy.ai?@ sliccy.ai%2f@ settings\\@ newtab@ example.test\\@ .',
);
const PORTS = words('. .. : :80 :443 :3000 :3000 .:3000 :03000 :8443 :65536 :68536 :+3000 :3000:1');
const TAILS = [
  '',
  ...words(
    '?a #a \\a /temporary/a /@sliccy.ai \\@example.test \\@newtab #@example.test ?@sliccy.ai /%zz /..//sliccy.ai',
  ),
];
const DOTS = words('\u3002 \uff0e \uff61 %2e %2E %E3%80%82 \u2024 %252e');
const INVISIBLE = [
  ...'\t\n\r\u00ad\u034f\u180b\u180e\u200b\u200c\u200d\u2060\u2061\u2064\u206a\u3164\ufe0f\ufeff\u{e0100}',
];
const NOISE = [
  ...' \0\x01\x0b\x1f\x7f!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~\u0085\u00a0\u0130\u0301\u2028\u2100\u3000\ufffd\uff05\uff0f\uff1a\uff20',
  '%00',
  '%09',
  '%20',
  '%ff',
  'xn--',
];
// Where each of these alphabets has its "a": full-width, circled, mathematical and outlined.
const ALPHABETS = [0xff41, 0xff21, 0x24d0, 0x1d41a, 0x1ccd6];

/** Returns `count` different texts, the same for the same `seed`. */
export function spellings(count, seed) {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = (list) => list[Math.floor(random() * list.length)];
  const sometimes = (chance, list, usual = '') => (random() < chance ? pick(list) : usual);

  const disguises = [
    (it) => it.toUpperCase(),
    (it) => [...Buffer.from(it)].map((byte) => `%${byte.toString(16).padStart(2, '0')}`).join(''),
    (it) => it + pick(INVISIBLE),
    (it) => (it === '.' ? pick(DOTS) : it),
    (it) => (/[a-z]/.test(it) ? String.fromCodePoint(pick(ALPHABETS) + it.charCodeAt(0) - 97) : it),
    (it) => (/[!-~]/.test(it) ? String.fromCodePoint(it.charCodeAt(0) + 0xfee0) : it),
  ];
  const disguise = (text) => [...text].map((it) => (random() < 0.08 ? pick(disguises)(it) : it)).join('');
  const damage = (text) => {
    const characters = [...text];
    characters.splice(
      Math.floor(random() * (characters.length + 1)),
      pick([0, 0, 1]),
      pick(pick([NOISE, INVISIBLE])),
    );
    return characters.join('');
  };

  const texts = new Set();
  while (texts.size < count) {
    const isPage = random() < 0.12;
    const scheme = isPage
      ? pick(OWN_SCHEMES)
      : sometimes(0.2, words('ws: wss: HTTPS: ftp:'), pick(['https:', 'http:']));
    const text = [
      sometimes(0.15, WRAPPERS),
      scheme,
      sometimes(0.2, SLASHES, scheme === 'about:' ? '' : '//'),
      sometimes(0.2, USERS),
      disguise(pick(isPage ? PAGES : HOSTS)),
      sometimes(0.35, PORTS),
      sometimes(0.4, TAILS, '/'),
    ].join('');
    texts.add(random() < 0.25 ? damage(text) : text);
  }
  return [...texts];
}
