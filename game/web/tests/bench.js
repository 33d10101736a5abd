// Opens a link in a new Chromium, and prints the time to the first move and a frame's CPU time.
//
//   node game/web/tests/bench.js LINK

import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

import { CHROMIUM, Player } from "./player.js";

const WARM_MS = 10_000;
const TIMED_MS = 10_000;

const browser = await chromium.launch({ executablePath: CHROMIUM });
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
const player = new Player(page);
await page.addInitScript(() => {
  // As in the desktop's benchmark, the graphics card's work is left out. Here the CPU would do it.
  WebGL2RenderingContext.prototype.drawElements = () => {};
  let frames = 0;
  requestAnimationFrame(function count() {
    Object.assign(globalThis, { drawn: ++frames });
    requestAnimationFrame(count);
  });
});

const opened = performance.now();
await page.goto(process.argv[2]);
// The page takes this while it still loads.
await page.keyboard.press("Enter");
await page.waitForFunction(() => document.getElementById("playing")?.hidden === false);
const self = await page.waitForFunction(() => document.getElementById("self")?.textContent);
const start = await self.jsonValue();
// A new cell waits until the pointer has been seen to move.
let turn = 0;
await player.until("the first move", async () => {
  await player.steer(turn++ % 2 ? 100 : 150, 0);
  return (await page.locator("#self").textContent()) !== start;
});
const firstMove = (performance.now() - opened) / 1000;
await player.steer(0, 0);

const devtools = await page.context().newCDPSession(page);
await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
const sample = async () => {
  const { metrics } = await devtools.send("Performance.getMetrics");
  const seconds = metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN;
  return { cpu: seconds * 1000, frames: Number(await page.evaluate("drawn")) };
};
const measure = async () => {
  const before = await sample();
  await setTimeout(TIMED_MS);
  const after = await sample();
  return { cpu: after.cpu - before.cpu, frames: after.frames - before.frames };
};
await setTimeout(WARM_MS);
const both = await measure();
// One thread draws and runs the netcode, so the netcode's share is what remains without frames.
await page.evaluate(() => void (globalThis.requestAnimationFrame = () => 0));
const undrawn = await measure();
await browser.close();

const drawing = (both.cpu - undrawn.cpu) / both.frames;
// As on the desktop, for each sixtieth of a second.
const netcode = undrawn.cpu / ((TIMED_MS * 60) / 1000);
const row = [firstMove, (both.frames * 1000) / TIMED_MS, drawing, netcode, drawing + netcode];
console.log(
  "| First move (s) | Frames a second | Drawing (ms a frame) | Netcode (ms) | Sum (ms) |",
);
console.log("|---|---|---|---|---|");
console.log(`| ${row.map((figure) => figure.toFixed(2)).join(" | ")} |`);
