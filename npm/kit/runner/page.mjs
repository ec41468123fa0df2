/** @import { Scene } from './scene.mjs' */
/** @import { Actor, CdpEvent } from './types.mjs' */
import { ignoreRefusal, Refusal } from './scene.mjs';
import { NoAnswer, poll } from './time.mjs';

const LOADED = `new Promise((done) => document.readyState === 'complete' ? done() : addEventListener('load', done))
  .then(() => location.href)`;

/**
 * Evaluates as after a click, and waits for a promise. An exception is a refusal.
 * @param {Scene} scene @param {Actor} actor @param {string | undefined} sessionId @param {string} expression
 * @param {object} [params]
 */
export async function evaluate(scene, actor, sessionId, expression, params = {}) {
  const options = { expression, returnByValue: true, awaitPromise: true, userGesture: true, ...params };
  const { result, exceptionDetails } = await scene.call(actor, 'Runtime.evaluate', options, sessionId);
  if (exceptionDetails) throw new Refusal(exceptionDetails.exception?.description ?? exceptionDetails.text);
  return result ?? {};
}

/**
 * Waits, as the person, until a tab has left its first blank document and loaded another.
 * @param {Scene} scene @param {string | undefined} sessionId
 */
export async function loaded(scene, sessionId) {
  const href = await poll(async () => {
    const result = await evaluate(scene, 'person', sessionId, LOADED).catch(ignoreRefusal);
    return result?.value === 'about:blank' ? undefined : result?.value;
  }, scene.harness.timeout);
  if (href === undefined) throw new NoAnswer('the tab never loaded');
}

/**
 * Waits, as the person, until a navigation to `url` has begun and then ended, well or badly.
 * @param {Scene} scene @param {string | undefined} sessionId @param {string} url
 */
export async function settled(scene, sessionId, url) {
  const { timeout } = scene.harness;
  /** @param {CdpEvent} event @param {string[]} methods */
  const is = (event, ...methods) => event.sessionId === sessionId && methods.includes(event.method);
  const start = await scene.event(
    'person',
    (event) =>
      is(event, 'Page.frameRequestedNavigation', 'Page.frameStartedNavigating') &&
      event.params.url.includes(url),
    timeout,
  );
  if (!start) throw new NoAnswer(`no navigation to ${url} began`);
  const end = await scene.event(
    'person',
    (event) =>
      is(event, 'Page.frameStoppedLoading', 'Page.frameDetached') &&
      event.params.frameId === start.params.frameId,
    timeout,
    scene.connection('person').events.indexOf(start),
  );
  if (!end) throw new NoAnswer(`the navigation to ${url} never ended`);
}
