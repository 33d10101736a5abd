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
await player.play("Ada");
await player.steer(100, 0);
const start = await player.self();
await player.until("a move", async () => (await player.self())?.x !== start?.x);
const firstMove = (performance.now() - opened) / 1000;
await player.steer(0, 0);

const devtools = await page.context().newCDPSession(page);
await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
const sample = async () => {
  const { metrics } = await devtools.send("Performance.getMetrics");
  const seconds = metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN;
  return { cpu: seconds * 1000, frames: Number(await page.evaluate("drawn")) };
};
await setTimeout(WARM_MS);
const before = await sample();
await setTimeout(TIMED_MS);
const after = await sample();
await browser.close();

const frames = after.frames - before.frames;
const row = [firstMove, (frames * 1000) / TIMED_MS, (after.cpu - before.cpu) / frames];
console.log("| Link to first move (s) | Frames a second | The page's thread (ms a frame) |");
console.log("|---|---|---|");
console.log(`| ${row.map((figure) => figure.toFixed(2)).join(" | ")} |`);
