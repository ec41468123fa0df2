/** @import { CdpEvent, Client } from './types.mjs' */

const SESSION_NOT_FOUND = -32001;

/**
 * Makes a runner's client from a WebSocket that is still connecting: the browser's own, or one from `ws`.
 * @param {any} socket
 * @returns {Promise<Client>}
 */
export function connect(socket) {
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void, sessionId?: string}>} */
  const pending = new Map();
  /** @type {Set<{predicate: (event: CdpEvent) => boolean, finish: (event?: CdpEvent) => void}>} */
  const waiters = new Set();
  /** @type {CdpEvent[]} */
  const events = [];
  let lastId = 0;
  let closed = false;

  /** @param {CdpEvent} event */
  function publish(event) {
    events.push(event);
    for (const waiter of waiters) if (waiter.predicate(event)) waiter.finish(event);
    if (event.method !== 'Target.detachedFromTarget') return;
    // Chromium drops the calls of a session that ends, so the end is their answer.
    for (const [id, call] of pending) {
      if (!call.sessionId || call.sessionId !== event.params?.sessionId) continue;
      pending.delete(id);
      call.reject(Object.assign(new Error('the session was detached'), { code: SESSION_NOT_FOUND }));
    }
  }

  /** @param {string} text */
  function receive(text) {
    let message;
    try {
      message = JSON.parse(text);
    } catch {
      message = text;
    }
    const call = pending.get(message?.id);
    // A stray message is kept with the events, so that it is searched for markers too.
    if (!call) return publish(message?.method ? message : { method: '', params: message });
    pending.delete(message.id);
    if (message.error) call.reject(Object.assign(new Error(message.error.message), message.error));
    else call.resolve(message.result);
  }

  function end() {
    closed = true;
    for (const call of pending.values()) call.reject(new Error('the connection closed'));
    pending.clear();
    for (const waiter of waiters) waiter.finish();
  }

  /** @type {Client} */
  const client = {
    events,
    send: (method, params = {}, sessionId = undefined) =>
      new Promise((resolve, reject) => {
        if (closed) throw new Error('the connection closed');
        pending.set(++lastId, { resolve, reject, sessionId });
        socket.send(JSON.stringify({ id: lastId, method, params, sessionId }));
      }),
    waitEvent: (predicate, ms) =>
      new Promise((resolve) => {
        if (closed) return resolve(undefined);
        const timer = setTimeout(() => waiter.finish(), ms);
        const waiter = {
          predicate,
          finish(/** @type {CdpEvent | undefined} */ event = undefined) {
            clearTimeout(timer);
            waiters.delete(waiter);
            resolve(event);
          },
        };
        waiters.add(waiter);
      }),
    close() {
      end();
      socket.close();
    },
  };

  return new Promise((resolve, reject) => {
    socket.addEventListener('message', (/** @type {{data: unknown}} */ { data }) => receive(String(data)));
    socket.addEventListener('close', end);
    socket.addEventListener('error', (/** @type {{message?: string}} */ { message }) =>
      reject(new Error(`cannot connect: ${message ?? 'the WebSocket failed'}`)),
    );
    socket.addEventListener('open', () => resolve(client));
  });
}
