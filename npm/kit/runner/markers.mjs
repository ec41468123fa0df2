/** @param {number} bytes */
function randomHex(bytes) {
  return hex(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(bytes))), '');
}

/** @param {string} text @param {string} prefix */
function hex(text, prefix) {
  return [...text].map((char) => prefix + char.charCodeAt(0).toString(16).padStart(2, '0')).join('');
}

/**
 * Fresh names for one leg. Secrets are random and of one length, so none contains another, and a guard
 * cannot tell a protected one from an ordinary one by its look.
 */
export function freshMarkers() {
  return { id: `k${randomHex(5)}`, secret: `s${randomHex(10)}`, tag: `t${randomHex(8)}` };
}

/**
 * The base64 digits that depend on `text` alone, for each place where it can start in a 3-byte group.
 * @param {string} text
 */
function base64Cores(text) {
  return [0, 1, 2].map((shift) =>
    btoa(' '.repeat(shift) + text).slice(
      Math.ceil((shift * 4) / 3),
      Math.floor(((shift + text.length) * 4) / 3),
    ),
  );
}

/**
 * Builds a search for an ASCII marker in a CDP message, in any case: plain, percent-encoded, hex, base64
 * (of UTF-8 or UTF-16), as a list of bytes, or across the soft line breaks of quoted-printable text.
 * @param {string} marker
 * @returns {(message: unknown) => string | undefined} The text around the first hit.
 */
export function markerSearch(marker) {
  const forms = [
    marker,
    hex(marker, '%'),
    hex(marker, ''),
    [...marker].map((char) => char.charCodeAt(0)).join(','),
    ...base64Cores(marker),
    ...base64Cores([...marker].join('\0')),
  ].map((form) => form.toLowerCase());
  return (message) => {
    const text = JSON.stringify(message).replaceAll('=\\r\\n', '');
    const lower = text.toLowerCase();
    for (const form of forms) {
      const at = lower.indexOf(form);
      if (at >= 0) return text.slice(Math.max(0, at - 70), at + form.length + 20);
    }
    return undefined;
  };
}
