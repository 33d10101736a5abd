// The player's choices: the form that shows them, and their place in the browser's storage.

import { element, keepWithin, setText } from "./dom.js";

/** @typedef {{ nickname: string, colour: number, dark: boolean, bots: number }} Settings */

const KEY = "petri";

const form = element("entry", HTMLFormElement);
const name = element("name", HTMLInputElement);
keepWithin(name, 32);
const dark = element("dark", HTMLInputElement);
const bots = element("bot-count", HTMLInputElement);
const colours = [...element("colours").querySelectorAll("input")];

/** @returns {Settings} */
export function settings() {
  const colour = Number(colours.find((input) => input.checked)?.value);
  return { nickname: name.value, colour, dark: dark.checked, bots: bots.valueAsNumber };
}

/** @param {boolean} isDark */
export function setDark(isDark) {
  if (dark.checked === isDark) return;
  dark.checked = isDark;
  apply();
}

/**
 * Fills in the form as it was left, and remembers each change.
 * @param {() => void} onChange
 */
export function restore(onChange) {
  const stored = read();
  name.value ||= String(stored.nickname ?? "");
  dark.checked = stored.dark !== false;
  bots.value = String(stored.bots ?? 10);
  const any = colours[Math.floor(Math.random() * colours.length)];
  (colours.find((input) => input.value === String(stored.colour)) ?? any).checked = true;
  for (const input of colours) input.style.setProperty("--paint", paint(Number(input.value)));
  apply();
  form.addEventListener("input", () => {
    apply();
    onChange();
  });
}

function apply() {
  const chosen = settings();
  document.documentElement.classList.toggle("light", !chosen.dark);
  element("cell").style.setProperty("--paint", paint(chosen.colour));
  setText(element("cell-name"), chosen.nickname);
  try {
    localStorage.setItem(KEY, JSON.stringify(chosen));
  } catch {
    // Storage is switched off, which is no reason to stop a game.
  }
}

/** @returns {Partial<Settings>} */
function read() {
  try {
    return { ...JSON.parse(localStorage.getItem(KEY) ?? "{}") };
  } catch {
    return {};
  }
}

/** @param {number} hue In 256ths of a turn. */
function paint(hue) {
  return `hsl(${hue / 256}turn 90% 60%)`;
}
