// Real Chromium, with a profile on disk.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { chromium } from "playwright-core";

export async function startChromium() {
  const profile = mkdtempSync(join(tmpdir(), "namecast-"));
  const launch = () =>
    chromium.launchPersistentContext(profile, {
      executablePath: process.env.CHROMIUM,
      viewport: { width: 800, height: 500 },
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
    });
  let context = await launch();
  return {
    /**
     * Opens a tab that closes with the test, and fails it if the page throws.
     * @param {import("node:test").TestContext} t
     * @param {string} url
     */
    async open(t, url) {
      const page = await context.newPage();
      /** @type {Error[]} */
      const errors = [];
      page.on("pageerror", (error) => errors.push(error));
      t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
      await page.goto(url);
      return page;
    },
    restart: async () => (context = await context.close().then(launch)),
    stop: () => context.close().then(() => rmSync(profile, { recursive: true, maxRetries: 5 })),
  };
}
