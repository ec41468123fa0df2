import { discover, launch } from 'browser-almanac/discovery';

const { entries } = await discover();
for (const entry of entries) console.log(entry.kind, entry.name, entry.version);

const browser = await launch({ headless: true, tempProfile: true });
console.log(browser.webSocketDebuggerUrl);
await browser.close();
