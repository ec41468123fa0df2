// Runs the vectors. It imports nothing, so that Node and an extension's service worker share it.

const SEVEN = [
  ['https://seven.sliccy.ai/chat?a#b', [], 'https://seven.sliccy.ai'],
  ['HTTPS://My-Branch.SLICCY.AI:443', [], 'https://my-branch.sliccy.ai'],
  ['https://vaults.sliccy.ai/', [], 'https://vaults.sliccy.ai'],
  ['https://vault.sliccy.ai/', []],
  ['https://vault-pr7.sliccy.ai/', []],
  ['https://sliccy.ai/', []],
  ['https://a.b.sliccy.ai/', []],
  ['http://seven.sliccy.ai/', []],
  ['https://seven.sliccy.ai:8443/', []],
  ['https://seven.sliccy.ai.example.test/', []],
  ['https://seven.sliccy.ai@example.test/', []],
  ['blob:https://seven.sliccy.ai/6f1c', []],
  ['not a url', []],
  ['http://localhost:3000/app', ['http://LOCALHOST:3000/'], 'http://localhost:3000'],
  ['http://localhost:3001/app', ['http://localhost:3000']],
  ['chrome-extension://abc/panel.html', ['chrome-extension://abc'], 'chrome-extension://abc'],
  ['chrome-extension://abd/panel.html', ['chrome-extension://abc']],
];

/** Returns how many vectors ran, and those that failed. */
export function runVectors(api, { catalog, protectedVectors: set, siteRulesVectors: siteSet }) {
  const report = { ran: 0, failed: [] };
  const each = (vectors, passes) => {
    report.ran += vectors.length;
    report.failed.push(...vectors.filter((vector) => !passes(vector)).map((it) => JSON.stringify(it)));
  };
  const matcher = ({ setup }) => {
    const { origins, ...options } = set.setups[setup] ?? {};
    return api.protectedOrigins(catalog.protectedOrigins, origins, {
      ...options,
      siteRules: catalog.siteRules,
    });
  };

  for (const question of ['url', 'request', 'cookieDomain', 'storageKey', 'target']) {
    each(set[question], (it) => {
      const { reason, layer } = matcher(it).why[question](it.input) ?? {};
      return (
        matcher(it)[question](it.input) === it.protected &&
        (!it.reason || (reason === it.reason && layer === it.layer))
      );
    });
  }
  for (const question of ['unparseable', 'extensionFrame']) {
    each(set[question], (it) => matcher(it)[question](it.input) === it.expected);
  }
  each(set.patterns, (it) => {
    try {
      return api.canonicalPattern(it.input) === it.canonical;
    } catch (error) {
      return (
        !it.canonical &&
        error.message.includes('is not a pattern') &&
        (!it.mend || error.message.endsWith(` like ${it.mend}`))
      );
    }
  });
  each(set.covers, (it) => api.covers(it.outer, it.inner) === it.expected);

  const rules = api.siteRules(catalog.siteRules);
  for (const question of ['signIn', 'secretField', 'consequential']) {
    each(siteSet[question], (it) => rules[question](it.input, it.allowed) === it.expected);
  }
  each(SEVEN, ([url, extra, origin]) => api.sevenOrigin(catalog.seven, url, extra) === origin);
  return report;
}
