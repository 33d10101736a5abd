// What is set on the canvas, and the personal bests: their place in the browser's storage.

import { element, setText } from "./dom.js";
import { read, write } from "./storage.js";

/** @import { Petri } from "./petri.js" */

const KEY = "petri.settings";
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");
document.documentElement.classList.toggle("still", prefersStillness.matches);

/** The settings as they were last read or written. */
let known = "";
/** What is stored cannot be read, so it is left as it is. */
let isDamaged = false;

/** @param {Petri} petri */
export function restoreSettings(petri) {
  const restore = () => {
    try {
      petri.restore(JSON.stringify({ reduced_motion: prefersStillness.matches }));
      const stored = read(KEY);
      if (stored !== null) petri.restore(stored);
      isDamaged = false;
    } catch (error) {
      console.warn(`mend or delete ${KEY} in localStorage to have settings remembered`, error);
      isDamaged = true;
    }
    known = petri.settings();
    show(petri);
  };
  restore();
  // Or else one tab would write over the bests of another.
  addEventListener("storage", ({ key }) => key === KEY && restore());
}

/**
 * Stores the settings if they have changed.
 * @param {Petri} petri
 */
export function keepSettings(petri) {
  const settings = petri.settings();
  if (settings === known) return;
  known = settings;
  show(petri);
  if (!isDamaged) write(KEY, settings);
}

/** @param {Petri} petri */
function show(petri) {
  const help = petri.help();
  document.documentElement.classList.toggle("still", JSON.parse(known).reduced_motion);
  setText(element("keys"), help);
  element("dish").ariaLabel = `The dish. ${help} · Escape opens the menu`;
}
