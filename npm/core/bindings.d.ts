// What crates/wasm exports. It is written by hand so that the source type-checks before a build.

export default function init(source: { module_or_path: URL }): Promise<unknown>;
export function initSync(source: { module: Uint8Array }): unknown;

export function catalog(overlay: string | undefined): string;
export function plan(overlay: string | undefined, request: string): string;
export function paths(overlay: string | undefined, host: string): string;
export function replay(
  overlay: string | undefined,
  testCase: string,
  os: string,
  home: string | undefined,
  expected: string | undefined,
): string;
