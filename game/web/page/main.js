// Takes the page from loading to the lobby, into a game and back.

import { choices, party, restoreChoices, setDark, showSkins } from "./choices.js";
import { connectControls } from "./controls.js";
import { element } from "./dom.js";
import { load } from "./load.js";
import { chosenWorld, showProblem, showVisit } from "./lobby.js";
import { readOut } from "./reader.js";
import { keepSettings, restoreSettings } from "./settings.js";

/** @import { Petri } from "./petri.js" */
/** @import { Visit } from "./lobby.js" */

const REFRESH_MS = 100;
/** How long a relay's hosts get to list their worlds, before an early click takes the default. */
const LISTING_MS = 500;

const dish = element("dish", HTMLCanvasElement);

/** @type {Petri | undefined} */
let petri;
/** @type {"friends" | "bots" | undefined} A click, which may come before play can start. */
let wanted;
/** @type {"lobby" | "settings" | "starting" | "playing" | "failed"} */
let stage = "starting";
let lobbyUrl = location.href;
let linkedAt = Infinity;

restoreChoices(choose);
element("others", HTMLAnchorElement).href = location.pathname + location.search;
element("entry").addEventListener("submit", (event) => {
  event.preventDefault();
  want(element("play").hidden ? "bots" : "friends");
});
element("bots").addEventListener("click", () => want("bots"));

load(dish, element("progress", HTMLProgressElement)).then(start, fail);

/** @param {Petri} loaded */
async function start(loaded) {
  petri = loaded;
  showSkins(loaded.skins());
  choose();
  restoreSettings(loaded);
  connectControls(loaded);
  element("progress").hidden = true;
  addEventListener("hashchange", () => openLobby(loaded, location.href));
  addEventListener("pagehide", () => {
    keepSettings(loaded);
    loaded.leave();
  });
  const settings = element("settings", HTMLButtonElement);
  settings.disabled = false;
  settings.addEventListener("click", () => {
    loaded.showsSettings = true;
    stage = "settings";
    show("settings");
  });
  document.addEventListener("visibilitychange", () => loaded.setHidden(document.hidden));
  dish.addEventListener("webglcontextlost", () => {
    fail(new Error("The browser has taken the graphics away from this page. Reload to play on."));
  });
  addEventListener("error", ({ error }) => {
    if (error instanceof WebAssembly.RuntimeError) {
      fail(new Error("Petri has crashed. Reload to play on.", { cause: error }));
    }
  });
  await openLobby(loaded, lobbyUrl);
  setInterval(refresh, REFRESH_MS);
}

function choose() {
  // A stored world may be unknown, which matters only once a game starts in it.
  petri?.choose(JSON.stringify({ ...choices(), world: undefined }), party());
}

/** @param {Error} error */
function fail(error) {
  console.error(error);
  stage = "failed";
  element("playing").hidden = true;
  showProblem(error.message, { botsWork: false });
}

/** @param {"friends" | "bots"} company */
function want(company) {
  wanted = company;
  refresh();
}

/**
 * @param {Petri} petri
 * @param {string} url
 */
async function openLobby(petri, url) {
  [stage, lobbyUrl, linkedAt] = ["starting", url, Infinity];
  history.replaceState(null, "", url);
  petri.showsSettings = false;
  show("lobby");
  try {
    await petri.visit(url);
  } catch (error) {
    showProblem(`This link does not work: ${reason(error)}.`, { botsWork: true });
  }
  stage = "lobby";
}

function refresh() {
  if (!petri || stage === "failed") return;
  setDark(petri.dark);
  keepSettings(petri);
  if (stage === "settings" && !petri.showsSettings) {
    stage = "lobby";
    show("lobby");
    element("settings").focus();
  }
  if (stage === "lobby") refreshLobby(petri);
  if (stage === "playing") refreshGame(petri);
}

/** @param {Petri} petri */
function refreshLobby(petri) {
  /** @type {Visit | null} */
  const visit = JSON.parse(petri.lobby() ?? "null");
  if (visit) showVisit(visit);
  linkedAt = visit?.link === "up" ? Math.min(linkedAt, performance.now()) : Infinity;
  const wait = visit?.is_invited ? 0 : LISTING_MS;
  if (wanted === "bots") {
    play(petri, () => petri.playBots((visit && chosenWorld(visit).preset) ?? choices().world));
  } else if (!visit || visit.link === "down") {
    wanted = undefined;
  } else if (wanted && performance.now() >= linkedAt + wait) {
    // The address bar then holds the link, to pass on or to reload.
    play(petri, () => history.replaceState(null, "", petri.enter(chosenWorld(visit).id)));
  }
}

/**
 * @param {Petri} petri
 * @param {() => void | Promise<void>} enter
 */
async function play(petri, enter) {
  [stage, wanted] = ["starting", undefined];
  try {
    await enter();
  } catch (error) {
    stage = "lobby";
    return showProblem(`The game did not start: ${reason(error)}.`, { botsWork: true });
  }
  stage = "playing";
  petri.setHidden(document.hidden);
  show("playing");
}

/** @param {Petri} petri */
function refreshGame(petri) {
  const game = petri.game();
  if (game) readOut(JSON.parse(game));
  else openLobby(petri, lobbyUrl);
}

/** @param {"lobby" | "settings" | "playing"} part */
function show(part) {
  element("lobby").hidden = part !== "lobby";
  element("playing").hidden = part !== "playing";
  dish.inert = part === "lobby";
  if (part !== "lobby") dish.focus();
}

/** @param {unknown} error */
function reason(error) {
  return error instanceof Error ? error.message : String(error);
}
