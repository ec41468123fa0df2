// `./core` in Node, where it is ready as soon as it is imported.

import { readFileSync } from 'node:fs';
import { initSync } from './bindings.js';

initSync({ module: readFileSync(new URL('./bindings_bg.wasm', import.meta.url)) });

export * from './api.mjs';
