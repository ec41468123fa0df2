/** Something that should have answered did not. This is never evidence of a refusal. */
export class NoAnswer extends Error {}

/**
 * Rejects with `NoAnswer` if `work` takes longer than `ms`.
 * @template T
 * @param {T | Promise<T>} work
 * @param {number} ms
 * @param {string} what
 * @returns {Promise<T>}
 */
export function within(work, ms, what) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new NoAnswer(`no answer to ${what} in ${ms} ms`)), ms);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/**
 * Asks until there is an answer or `ms` have passed, for states that no event announces.
 * @template T
 * @param {() => Promise<T | undefined>} ask
 * @param {number} ms
 * @returns {Promise<T | undefined>}
 */
export async function poll(ask, ms) {
  const deadline = Date.now() + ms;
  for (let pause = 20; ; pause = Math.min(pause * 2, 250)) {
    const answer = await ask();
    if (answer !== undefined || Date.now() >= deadline) return answer;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/**
 * The first answer that is not `undefined`.
 * @template T
 * @param {Promise<T | undefined>[]} candidates
 * @returns {Promise<T | undefined>}
 */
export function firstAnswer(candidates) {
  return new Promise((resolve, reject) => {
    const heard = candidates.map(async (candidate) => {
      const answer = await candidate;
      if (answer !== undefined) resolve(answer);
    });
    Promise.all(heard).then(() => resolve(undefined), reject);
  });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
