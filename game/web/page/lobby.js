// The form before a game: the worlds on offer, and why play cannot start yet.

import { choices, party } from "./choices.js";
import { create, element, setText } from "./dom.js";

/**
 * @typedef {object} World
 * @property {string} id
 * @property {string} name
 * @property {string} blurb
 * @property {string | null} preset
 * @property {boolean} is_live
 * @property {boolean} is_classic
 * @property {boolean} has_teams
 *
 * @typedef {{ link: "up" | "dialling" | "down", relay: string, is_invited: boolean, worlds: World[] }} Visit
 */

const play = element("play", HTMLButtonElement);
const bots = element("bots", HTMLButtonElement);

/** The id of the world that the player has picked since the page was opened. */
let picked = "";
let listed = "";

element("entry").addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.name === "world") picked = target.value;
});

/**
 * Until the player picks a world, one with people in it comes before the remembered one.
 * @param {Visit} visit
 */
export function chosenWorld({ worlds }) {
  const remembered = (/** @type {World} */ world) => world.preset === choices().world;
  const live = worlds.filter((world) => world.is_live);
  const candidates = live.length > 0 ? live : worlds;
  return worlds.find(({ id }) => id === picked) ?? candidates.find(remembered) ?? candidates[0];
}

/** @param {Visit} visit */
export function showVisit(visit) {
  const world = chosenWorld(visit);
  list(visit.worlds, world);
  element("world").hidden = element("classic").hidden = visit.is_invited;
  element("teams").hidden = !world.has_teams || party() !== "";
  setText(element("company"), party() && `You start beside the party “${party()}”.`);
  element("others").hidden = !visit.is_invited;
  const classic = isTuckedAway(world) ? `“${world.name}”: ` : "";
  const prefix = visit.is_invited ? `You are invited to “${world.name}”. ` : classic;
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
    const input = create("input", { type: "radio", name: "world", value: world.id, checked });
    if (world.preset) input.dataset.preset = world.preset;
    label.append(input);
    return label;
  };
  element("worlds").replaceChildren(...all.filter((world) => !isTuckedAway(world)).map(option));
  element("classics").replaceChildren(...all.filter(isTuckedAway).map(option));
}

/** @param {World} world */
function isTuckedAway(world) {
  return world.is_classic && !world.is_live;
}
