// The form before a game: the worlds on offer, and why play cannot start yet.

import { create, element, setText } from "./dom.js";

/**
 * @typedef {{ id: string, name: string, blurb: string, is_live: boolean }} World
 * @typedef {{ link: "up" | "dialling" | "down", relay: string, is_invited: boolean, worlds: World[] }} Visit
 */

const worlds = element("worlds");
const play = element("play", HTMLButtonElement);
const bots = element("bots", HTMLButtonElement);

/** The id of the world that the player has picked. Until then, the first one listed counts. */
let picked = "";
let listed = "";

worlds.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement) picked = target.value;
});

/** @param {Visit} visit */
export function chosenWorld(visit) {
  return visit.worlds.find((world) => world.id === picked) ?? visit.worlds[0];
}

/** @param {Visit} visit */
export function showVisit(visit) {
  const world = chosenWorld(visit);
  list(visit.worlds, world);
  element("world").hidden = visit.is_invited;
  element("others").hidden = !visit.is_invited;
  const prefix = visit.is_invited ? `You are invited to “${world.name}”. ` : "";
  setText(element("blurb"), prefix + world.blurb);

  const isDown = visit.link === "down";
  const cause = visit.is_invited
    ? `Cannot reach the relay at ${visit.relay}. It may be off, or refuse this page. Still trying.`
    : `No relay answers at ${visit.relay}, so there is nobody to play with but bots.`;
  const notices = { up: "", dialling: "Connecting…", down: visit.is_invited ? "" : cause };
  setText(element("notice"), notices[visit.link]);
  setText(element("problem"), isDown && visit.is_invited ? cause : "");
  offer(!isDown);
}

/**
 * @param {string} problem
 * @param {{ botsWork: boolean }} state
 */
export function showProblem(problem, { botsWork }) {
  element("lobby").hidden = false;
  element("progress").hidden = true;
  element("others").hidden = !botsWork;
  setText(element("notice"), "");
  setText(element("problem"), problem);
  offer(false);
  bots.hidden = !botsWork;
}

/** @param {boolean} hasRelay */
function offer(hasRelay) {
  play.hidden = !hasRelay;
  bots.classList.toggle("primary", !hasRelay);
}

/**
 * @param {World[]} all
 * @param {World} chosen
 */
function list(all, chosen) {
  // Building it again would take the focus away.
  if (listed === JSON.stringify(all)) return;
  listed = JSON.stringify(all);
  const option = (/** @type {World} */ world) => {
    const label = create("label", { textContent: world.name + (world.is_live ? " · live" : "") });
    const checked = world === chosen;
    label.append(create("input", { type: "radio", name: "world", value: world.id, checked }));
    return label;
  };
  worlds.replaceChildren(...all.map(option));
}
