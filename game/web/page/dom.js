// Finding and filling the page's elements.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (found);
}

/**
 * Sets an element's text, unless it is the same: a screen reader would say it again.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {string} tag
 * @param {object} [properties]
 */
export function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * Cuts what is typed to the limit in bytes at which other players would cut it.
 * @param {HTMLInputElement} input
 * @param {number} bytes
 */
export function keepWithin(input, bytes) {
  input.addEventListener("input", () => {
    const { read } = new TextEncoder().encodeInto(input.value, new Uint8Array(bytes));
    if (read < input.value.length) input.value = input.value.slice(0, read);
  });
}
