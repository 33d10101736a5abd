// What the canvas shows, as text for a screen reader.

import { create, element, setText } from "./dom.js";

/**
 * @typedef {object} Game
 * @property {string} phase
 * @property {string} news
 * @property {string | null} team
 * @property {string} round
 * @property {string} mass
 * @property {number} cells
 * @property {[number, number] | null} place
 * @property {{ name: string, mass: string, own: boolean }[]} leaders
 * @property {[time: number, text: string][]} chat
 * @property {number} keeps
 */

const MAX_LINES = 30;

const leaders = element("leaders");
const log = element("log");
let lastHeard = 0;

/** @param {Game} game */
export function readOut(game) {
  Object.assign(element("playing").dataset, { phase: game.phase, keeps: game.keeps });
  setText(element("news"), game.news);
  setText(element("mode"), game.team ? `You are in team ${game.team}` : game.round);
  element("team-chat").hidden = !game.team;
  const cells = game.cells > 1 ? `, in ${game.cells} cells` : "";
  setText(
    element("self"),
    game.place ? `Mass ${game.mass}, at ${game.place.join(", ")}${cells}` : "",
  );

  // The rows stay, so that a reader keeps its place among them.
  while (leaders.children.length > game.leaders.length) leaders.lastElementChild?.remove();
  game.leaders.forEach(({ name, mass, own }, rank) => {
    const row = leaders.children[rank] ?? leaders.appendChild(create("li"));
    setText(row, `${name}${own ? " (you)" : ""}: ${mass}`);
  });

  for (const [time, text] of game.chat.filter(([time]) => time > lastHeard)) {
    log.append(create("p", { textContent: text }));
    lastHeard = time;
  }
  while (log.children.length > MAX_LINES) log.firstElementChild?.remove();
}
