// The browser's storage. It may be switched off, which is no reason to stop a game.

/** @param {string} key */
export function read(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string} text
 */
export function write(key, text) {
  try {
    localStorage.setItem(key, text);
  } catch (error) {
    console.debug(`${key} is not remembered`, error);
  }
}
