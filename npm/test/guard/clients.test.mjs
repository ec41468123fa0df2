// Unmodified Playwright and Puppeteer share one guarded browser with a person whose bank is open.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import {
  attachGuard,
  cleaner,
  eventually,
  launchGuard,
  SECRET,
  startBrowser,
  startWeb,
  temporaryFolder,
} from './support.mjs';

const PATIENCE = 90_000;
const BANK = 'http://bank.test/account';
const HOP = `/redirect?to=${encodeURIComponent('http://bank.test/stolen')}`;
const startsWith = (bytes, text) => Buffer.from(bytes).includes(text, 0, 'latin1');

async function workWithPlaywright(browser, upload) {
  const site = 'http://playwright.test';
  const [shared] = browser.contexts();
  for (const context of [shared, await browser.newContext()]) {
    context.setDefaultTimeout(PATIENCE);
    const page = await context.newPage();
    await page.goto(`${site}/form`);
    await page.fill('#name', 'Ada');
    await page.click('button');
    assert.equal(await page.evaluate(() => document.title), 'hello Ada');
    assert.ok(startsWith(await page.screenshot(), 'PNG'));
    assert.ok(startsWith(await page.pdf(), '%PDF'));

    await page.setInputFiles('#file', upload);
    assert.equal(await page.$eval('#file', (input) => input.files[0].text()), 'to upload');

    assert.deepEqual(await context.cookies(site), []);
    await context.addCookies([{ name: 'flavour', value: 'oat', url: site }]);
    assert.equal(await page.evaluate(() => document.cookie), 'flavour=oat');
    assert.doesNotMatch(JSON.stringify(await context.cookies()), new RegExp(SECRET));

    const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('#popup')]);
    await popup.waitForURL(`${site}/popup`);
    assert.equal(await popup.title(), 'popup');
    await popup.close();

    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
    assert.equal(await readFile(await download.path(), 'utf8'), `text of ${site}/report.txt`);

    const spawnWorker = () => new Promise((done) => (new Worker('/worker.js').onmessage = () => done()));
    const [worker] = await Promise.all([page.waitForEvent('worker'), page.evaluate(spawnWorker)]);
    assert.equal(await worker.evaluate(() => self.answer), 42);

    await page.route('**/routed', (route) => route.fulfill({ body: 'from the route' }));
    assert.equal(await page.evaluate(async () => (await fetch('/routed')).text()), 'from the route');

    await page.goto(`${site}/framed`);
    assert.equal(await page.frameLocator('iframe').locator('#inner').textContent(), 'inner text');

    await assert.rejects(page.goto(BANK), /refused/);
    await assert.rejects(page.goto(site + HOP), /refused/);
    assert.equal(await page.title(), 'framed');
  }
}

async function workWithPuppeteer(browser, upload, downloadPath) {
  const site = 'http://puppeteer.test';
  for (const context of [browser.defaultBrowserContext(), await browser.createBrowserContext()]) {
    const page = await context.newPage();
    // A tab behind the other client's would not be painted, with or without a guard.
    await page.emulateFocusedPage(true);
    page.setDefaultTimeout(PATIENCE);
    await page.goto(`${site}/form`);
    await page.locator('#name').fill('Grace');
    await page.click('button');
    assert.equal(await page.evaluate(() => document.title), 'hello Grace');
    assert.ok(startsWith(await page.screenshot(), 'PNG'));
    assert.ok(startsWith(await page.pdf(), '%PDF'));

    const input = await page.$('#file');
    await assert.rejects(input.uploadFile(process.execPath), /upload folder/);
    await input.uploadFile(upload);
    assert.equal(await input.evaluate((input) => input.files[0].text()), 'to upload');

    assert.deepEqual(await page.cookies(site), []);
    await context.setCookie({ name: 'flavour', value: 'rye', domain: 'puppeteer.test' });
    assert.equal(await page.evaluate(() => document.cookie), 'flavour=rye');
    assert.doesNotMatch(JSON.stringify(await context.cookies()), new RegExp(SECRET));

    const folder = join(downloadPath, context.id ?? 'default');
    await context.setDownloadBehavior({ policy: 'allow', downloadPath: folder });
    await page.click('#save');
    const saved = await eventually('the file', () =>
      readFile(join(folder, 'report.txt'), 'utf8').catch(() => ''),
    );
    assert.equal(saved, `text of ${site}/report.txt`);

    const [popup] = await Promise.all([
      new Promise((done) => page.once('popup', done)),
      page.click('#popup'),
    ]);
    await popup.waitForFunction(() => document.title === 'popup', { polling: 50, timeout: PATIENCE });
    await popup.close();

    await page.evaluate(() => new Promise((done) => (new Worker('/worker.js').onmessage = () => done())));
    const worker = await eventually('the worker', () => page.workers()[0]);
    assert.equal(await worker.evaluate(() => self.answer), 42);

    await page.setRequestInterception(true);
    page.on('request', (request) =>
      request.url().endsWith('/routed') ? request.respond({ body: 'from the route' }) : request.continue(),
    );
    assert.equal(await page.evaluate(async () => (await fetch('/routed')).text()), 'from the route');

    await page.goto(`${site}/framed`);
    const frame = await page.waitForFrame('http://other.test/inner');
    assert.equal(await frame.$eval('#inner', (element) => element.textContent), 'inner text');

    await assert.rejects(page.goto(BANK), /refused/);
    await assert.rejects(page.goto(site + HOP), /refused/);
    assert.equal(await page.title(), 'framed');
  }
}

const MODES = {
  'on a pipe': (defer, web, args) => launchGuard(defer, web, [...args, BANK]),
  'with --cdp and --own-tabs': async (defer, web, args) =>
    attachGuard(defer, await startBrowser(defer, web, [BANK]), [...args, '--own-tabs']),
};

for (const [mode, startGuard] of Object.entries(MODES)) {
  test(`Playwright and Puppeteer work side by side ${mode}`, { timeout: 600_000 }, async (t) => {
    const defer = cleaner();
    t.after(defer.run);
    const web = await startWeb(defer);
    const [uploads, downloads] = [await temporaryFolder(defer), await temporaryFolder(defer)];
    const upload = join(uploads, 'note.txt');
    await writeFile(upload, 'to upload');
    const guard = await startGuard(defer, web, ['--uploads', uploads]);
    const beats = () => web.seen('http://bank.test/beat');
    await eventually("the person's tab", () => beats().length > 0);

    const playwright = await chromium.connectOverCDP(guard.url, { timeout: PATIENCE });
    defer(() => playwright.close());
    const pptr = await puppeteer.connect({ browserWSEndpoint: guard.url });
    defer(() => pptr.disconnect());
    await Promise.all([workWithPlaywright(playwright, upload), workWithPuppeteer(pptr, upload, downloads)]);

    const tabs = playwright.contexts().flatMap((context) => context.pages());
    for (const seen of [tabs, pptr.targets()].map((all) => all.map((one) => one.url()).join(' '))) {
      assert.doesNotMatch(seen, /\/\/bank\.test/);
      assert.equal(
        /playwright\.test/.test(seen) && /puppeteer\.test/.test(seen),
        !mode.includes('--own-tabs'),
      );
    }
    assert.deepEqual(web.seen('http://bank.test/stolen'), []);
    assert.equal(web.seen(BANK).length, 1);
    const before = beats().length;
    await eventually("the person's tab to go on", () => beats().length > before);
    assert.equal(beats().at(-1).cookie, `session=${SECRET}`);
  });
}
