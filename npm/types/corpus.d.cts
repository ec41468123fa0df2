import type { Case } from './generated/case.cjs';

declare namespace data {
  /** Every case of the corpus. */
  export interface Corpus {
    cases: CorpusEntry[];
  }

  /** A fake machine, and the list that discovery must give on it. */
  export interface CorpusEntry {
    /** The case's folder under corpus/. */
    name: string;
    case: Case;
    /** Its expected.json, with the tokens still in it. */
    expected: { [key: string]: unknown };
  }
}

declare const data: data.Corpus;
export = data;
