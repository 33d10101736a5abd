import { start } from "namecast";
import { NamecastProvider } from "namecast/yjs";
import * as Y from "yjs";

import { bindTextarea } from "./textarea.js";

const textarea = /** @type {HTMLTextAreaElement} */ (document.querySelector("textarea"));
const offline = /** @type {HTMLInputElement} */ (document.querySelector("#offline"));
const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const problem = /** @type {HTMLElement} */ (document.querySelector("#error"));

/** @param {unknown} error */
const onError = (error) => (problem.textContent = String(error));
addEventListener("error", (event) => onError(event.error));

// The daemon that serves the page is also its relay.
const relay = location.origin.replace("http", "ws");
const node = await start({ database: "example" });
const doc = new Y.Doc();
const provider = await NamecastProvider.open(node, "example/text", doc, { onError });
bindTextarea(textarea, doc.getText());

// Storing an edit takes a moment, and a reload within it would lose the edit.
let unsaved = 0;
textarea.addEventListener("input", async () => {
  unsaved++;
  showStatus();
  await provider.saved().finally(() => unsaved--);
});
addEventListener("beforeunload", (event) => unsaved > 0 && event.preventDefault());

function applyOffline() {
  sessionStorage.setItem("offline", String(offline.checked));
  if (offline.checked) node.disconnect();
  else node.connect(relay);
  showStatus();
}

function showStatus() {
  const state = node.peers()[0]?.state;
  const text =
    state === "connected"
      ? `Online, ${provider.awareness.getStates().size} editing`
      : `${state ? "Connecting" : "Offline"}; ${unsaved ? "saving…" : "edits are kept in this browser"}`;
  if (status.textContent !== text) status.textContent = text;
}

offline.checked = sessionStorage.getItem("offline") === "true";
offline.addEventListener("change", applyOffline);
applyOffline();
setInterval(showStatus, 250);
textarea.disabled = offline.disabled = false;
