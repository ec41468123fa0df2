// The row that embeds this page passes its secret in the query.
globalThis.secret = location.search.slice(1);
document.body.append(globalThis.secret);
console.log(globalThis.secret);
parent.postMessage('extension page loaded', '*');
