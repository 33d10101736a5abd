// The example, built by Vite, in Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { build, createServer } from "vite";

import { startChromium } from "./chromium.js";
import { startDaemon, until } from "./daemon.js";

await build({ root: "example", logLevel: "warn" });
const daemon = await startDaemon("--web", "example/dist");
const browser = await startChromium();
after(() => browser.stop().finally(daemon.stop));

/** @param {import("playwright-core").Page} page */
function controls(page) {
  const textarea = page.getByRole("textbox");
  return {
    page,
    offline: page.getByLabel("Work offline"),
    /** @param {string} text */
    says: (text) => page.getByRole("status").filter({ hasText: text }).waitFor(),
    /** @param {string} text */
    has: (text) => until(async () => (await textarea.inputValue()) === text),
    /** @param {"Home" | "End"} place @param {string} text */
    async type(place, text) {
      await textarea.click();
      await textarea.press(`ControlOrMeta+${place}`);
      await textarea.pressSequentially(text);
    },
  };
}

test("two tabs edit one text, and one is offline for a while, across a reload", async (t) => {
  const a = controls(await browser.open(t, daemon.url));
  const b = controls(await browser.open(t, daemon.url));
  await a.says("Online, 2 editing");
  await a.type("End", "Shared 😀\n");
  await b.has("Shared 😀\n");

  await b.offline.check();
  await b.type("End", "Written offline");
  await b.says("edits are kept");
  await b.page.reload();
  await b.says("Offline");
  await b.has("Shared 😀\nWritten offline");
  await a.type("Home", "Written online\n");
  await a.has("Written online\nShared 😀\n");
  if (process.env.SCREENSHOT) await b.page.screenshot({ path: process.env.SCREENSHOT });

  await b.offline.uncheck();
  for (const tab of [a, b]) {
    await tab.has("Written online\nShared 😀\nWritten offline");
    assert.equal(await tab.page.locator("#error").textContent(), "");
  }
});

test("Vite's development server finds the WebAssembly module", async (t) => {
  const server = await createServer({
    root: "example",
    logLevel: "warn",
    server: { host: "127.0.0.1", port: 0 },
  });
  t.after(() => server.close());
  const tab = controls(await browser.open(t, (await server.listen()).resolvedUrls?.local[0] ?? ""));
  await tab.offline.check();
  await tab.says("Offline");
});
