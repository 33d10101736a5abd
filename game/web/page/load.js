// Fetching the game, and starting it on the canvas.

import init, { Petri } from "./petri.js";

/**
 * Fails with a message for the player.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLProgressElement} progress
 */
export async function load(canvas, progress) {
  if (typeof WebAssembly !== "object") {
    throw new Error("Petri needs WebAssembly, which this browser lacks or has switched off.");
  }
  try {
    await init({ module_or_path: await download(progress) });
  } catch (cause) {
    throw new Error("The game could not be loaded. Check your connection, and reload.", { cause });
  }
  try {
    // egui takes the focus as it starts, perhaps from a name that is half typed.
    const focused = document.activeElement;
    const petri = await Petri.start(canvas);
    if (focused instanceof HTMLElement) focused.focus();
    return petri;
  } catch (cause) {
    const advice = "Switch on hardware acceleration in its settings, or try another browser.";
    throw new Error(`Petri needs WebGL, which this browser does not offer. ${advice}`, { cause });
  }
}

/** @param {HTMLProgressElement} progress */
async function download(progress) {
  const response = await fetch(new URL("petri_bg.wasm", import.meta.url));
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, controller) {
      progress.value += chunk.length;
      controller.enqueue(chunk);
    },
  });
  // With this type it compiles as it arrives, whatever the host calls it.
  const headers = { "Content-Type": "application/wasm" };
  return new Response(response.body?.pipeThrough(counter), { headers });
}
