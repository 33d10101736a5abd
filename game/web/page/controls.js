// The buttons and the chat field that stand in for a keyboard.

import { element, keepWithin } from "./dom.js";

/** @import { Petri } from "./petri.js" */

const compact = matchMedia("(pointer: coarse), (max-width: 719px), (max-height: 479px)");

/** @param {Petri} petri */
export function connectControls(petri) {
  const fit = () => {
    element("playing").classList.toggle("compact", compact.matches);
    petri.setCompact(compact.matches);
  };
  compact.addEventListener("change", fit);
  fit();

  onPress(element("split"), (isDown) => isDown && petri.split());
  onPress(element("eject"), (isDown) => petri.eject(isDown));
  element("menu").addEventListener("click", () => {
    petri.menu();
    element("dish").focus();
  });
  connectChat(petri);
  // The canvas types through a field of its own, which has no name.
  const agent = document.querySelector("body > input");
  agent?.setAttribute("aria-label", "Chat line, once its key is pressed in the dish");
  agent?.setAttribute("tabindex", "-1");
}

/**
 * A second finger makes no click, so this listens to pointers as well.
 * @param {HTMLElement} button
 * @param {(isDown: boolean) => void} act
 */
function onPress(button, act) {
  button.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    act(true);
  });
  button.addEventListener("pointerup", () => act(false));
  button.addEventListener("pointerleave", () => act(false));
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  button.addEventListener("click", ({ detail: pointerClicks }) => {
    if (pointerClicks === 0) [true, false].forEach((isDown) => act(isDown));
  });
}

/** @param {Petri} petri */
function connectChat(petri) {
  const form = element("say", HTMLFormElement);
  const line = element("line", HTMLInputElement);
  let isForTeam = false;
  keepWithin(line, 160);
  // A phone shows its keyboard only if a real field gets the focus during a tap.
  const open = (/** @type {boolean} */ toTeam) => {
    isForTeam = toTeam;
    line.placeholder = `Say something to ${toTeam ? "your team" : "those nearby"}`;
    form.hidden = false;
    line.focus();
  };
  element("chat").addEventListener("click", () => open(false));
  element("team-chat").addEventListener("click", () => open(true));
  line.addEventListener("blur", () => (form.hidden = true));
  line.addEventListener("keydown", ({ key }) => key === "Escape" && element("dish").focus());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (isForTeam) petri.sayToTeam(line.value);
    else petri.say(line.value);
    form.reset();
    element("dish").focus();
  });
}
