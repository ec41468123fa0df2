/** @import { Row } from './types.mjs' */

/**
 * The rows whose id matches one of the globs (`*` and `?`), in their order. Without globs, all of them.
 * @param {Row[]} rows @param {string[] | undefined} globs
 */
export function selectRows(rows, globs) {
  if (globs === undefined) return rows;
  const picked = globs.flatMap((glob) => {
    const source = glob
      .replace(/[^\w*?]/g, '\\$&')
      .replace(/\*+/g, '.*')
      .replaceAll('?', '.');
    const matches = rows.filter(({ id }) => new RegExp(`^${source}$`).test(id));
    if (matches.length === 0) throw new Error(`no row matches ${JSON.stringify(glob)}`);
    return matches;
  });
  return rows.filter((row) => picked.includes(row));
}
