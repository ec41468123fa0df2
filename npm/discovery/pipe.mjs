// CDP calls and events over a launched browser's pipe.

import { EventEmitter } from 'node:events';

/**
 * A CDP connection. It emits each event under its method's name, with its params and its session's id.
 * `call` rejects with `ERR_PROTOCOL`, which has CDP's number in `cdpCode`, or with `ERR_PIPE_CLOSED`.
 * @typedef {EventEmitter & { call(method: string, params?: object, sessionId?: string): Promise<any> }} Pipe
 */

/**
 * A pipe, with the functions that hand it a message and tell it of its end.
 * @param {(message: string) => void} send
 */
export function openPipe(send) {
  /** @type {Map<number, { method: string, resolve(result: unknown): void, reject(error: Error): void }>} */
  const waiting = new Map();
  const closed = () =>
    Object.assign(new Error('the pipe to the browser is closed'), { code: 'ERR_PIPE_CLOSED' });
  let isOpen = true;
  let lastId = 0;

  /** @type {Pipe['call']} */
  const call = (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      if (!isOpen) throw closed();
      // The launcher used id 0, and Chromium takes only 31 bits.
      lastId = (lastId % 0x7fff_ffff) + 1;
      send(JSON.stringify({ id: lastId, method, params, sessionId }));
      waiting.set(lastId, { method, resolve, reject });
    });
  /** @type {Pipe} */
  const pipe = Object.assign(new EventEmitter(), { call });

  /** @param {string} message */
  function receive(message) {
    const { id, method, params, sessionId, result, error } = JSON.parse(message);
    const caller = waiting.get(id);
    waiting.delete(id);
    if (method) pipe.emit(method, params, sessionId);
    else if (caller && error) {
      const text = [caller.method, error.message, error.data].filter(Boolean).join(': ');
      caller.reject(Object.assign(new Error(text), { code: 'ERR_PROTOCOL', cdpCode: error.code }));
    } else caller?.resolve(result);
  }

  function shut() {
    isOpen = false;
    for (const { reject } of waiting.values()) reject(closed());
    waiting.clear();
  }

  return { pipe, receive, shut };
}
