// The player's choices: the form that shows them, and their place in the browser's storage.

import { create, element, keepWithin, setText } from "./dom.js";
import { read, write } from "./storage.js";

const KEY = "petri";
/** The colour that stands for one that nobody around has. */
const AUTOMATIC = 142;

const form = element("entry", HTMLFormElement);
const name = element("name", HTMLInputElement);
const partyName = element("party", HTMLInputElement);
const dark = element("dark", HTMLInputElement);
const bots = element("bot-count", HTMLInputElement);
const skin = element("skin", HTMLSelectElement);
const strength = element("strength", HTMLSelectElement);
const colours = [...element("colours").querySelectorAll("input")];
const teams = [...element("teams").querySelectorAll("input")];
keepWithin(name, 32);
keepWithin(partyName, 32);

const stored = storedChoices();
/** The preset that was last picked. */
let world = String(stored.world ?? "");

export function choices() {
  return {
    nickname: name.value,
    colour: Number(checked(colours)),
    dark: dark.checked,
    bots: bots.valueAsNumber,
    world,
    // The skins are not listed until the game has loaded.
    skin: skin.length === 1 ? stored.skin : skin.value ? Number(skin.value) : null,
    team: checked(teams),
    strength: strength.value,
  };
}

/** The party's name. It lives in the link, not in storage. */
export function party() {
  return partyName.value.trim();
}

/** @param {boolean} isDark */
export function setDark(isDark) {
  if (dark.checked === isDark) return;
  dark.checked = isDark;
  apply();
}

/** @param {string[]} names */
export function showSkins(names) {
  skin.append(...names.map((text, value) => create("option", { text, value })));
  select(skin, stored.skin);
}

/**
 * Fills in the form as it was left, and remembers each change.
 * @param {() => void} onChange
 */
export function restoreChoices(onChange) {
  name.value ||= String(stored.nickname ?? "");
  partyName.value = new URLSearchParams(location.search).get("party") ?? "";
  dark.checked = stored.dark !== false;
  bots.value = String(stored.bots ?? bots.defaultValue);
  select(strength, stored.strength);
  check(colours, stored.colour);
  check(teams, stored.team);
  for (const input of colours) input.style.setProperty("--paint", paint(Number(input.value)));
  apply();
  form.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLElement) world = target.dataset.preset ?? world;
    apply();
    onChange();
  });
}

function apply() {
  const chosen = choices();
  document.documentElement.classList.toggle("light", !chosen.dark);
  element("cell").classList.toggle("automatic", chosen.colour === AUTOMATIC);
  element("cell").style.setProperty("--paint", paint(chosen.colour));
  setText(element("cell-name"), chosen.nickname);
  setText(element("bots-shown"), bots.value);
  write(KEY, JSON.stringify(chosen));
}

/** @returns {Record<string, unknown>} */
function storedChoices() {
  try {
    return { ...JSON.parse(read(KEY) ?? "{}") };
  } catch {
    return {};
  }
}

/** @param {HTMLInputElement[]} radios */
function checked(radios) {
  return radios.find((input) => input.checked)?.value;
}

/**
 * Checks the one with `value`, or else the first.
 * @param {HTMLInputElement[]} radios
 * @param {unknown} value
 */
function check(radios, value) {
  (radios.find((input) => input.value === String(value)) ?? radios[0]).checked = true;
}

/**
 * Selects the option with `value`, or else the first.
 * @param {HTMLSelectElement} list
 * @param {unknown} value
 */
function select(list, value) {
  list.value = String(value);
  list.selectedIndex = Math.max(list.selectedIndex, 0);
}

/** @param {number} hue In 256ths of a turn. */
function paint(hue) {
  return `hsl(${hue / 256}turn 90% 60%)`;
}
