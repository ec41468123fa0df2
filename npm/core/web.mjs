// `./core` in a page or a module worker, which fetches the wasm from beside this file.

import init from './bindings.js';

await init({ module_or_path: new URL('./bindings_bg.wasm', import.meta.url) });

export * from './api.mjs';
