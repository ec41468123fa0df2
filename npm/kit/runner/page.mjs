/** @import { Scene } from './scene.mjs' */
/** @import { Actor, CdpEvent } from './types.mjs' */
import { ignoreRefusal, Refusal } from './scene.mjs';
import { NoAnswer, poll } from './time.mjs';

const STARTS = ['Page.frameRequestedNavigation', 'Page.frameStartedNavigating'];
/** A frame that moves to another process is detached from this one. */
const ENDS = ['Page.frameStoppedLoading', 'Page.frameDetached'];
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
 * @param {Scene} scene @param {string | undefined} sessionId @param {string} url @param {number} ms
 * @param {number} [from] The position of the first event that counts.
 */
export async function settled(scene, sessionId, url, ms, from = 0) {
  /** @param {CdpEvent} event @param {string[]} methods */
  const is = (event, methods) => event.sessionId === sessionId && methods.includes(event.method);
  const start = await scene.event(
    'person',
    (event) => is(event, STARTS) && event.params.url.includes(url),
    ms,
    from,
  );
  if (!start) return false;
  const ends = (/** @type {CdpEvent} */ event) =>
    is(event, ENDS) && event.params.frameId === start.params.frameId;
  return (
    (await scene.event('person', ends, ms, scene.connection('person').events.indexOf(start))) !== undefined
  );
}
