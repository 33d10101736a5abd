// A person at a page, who knows of the game only what a screen reader would tell.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContext, BrowserContextOptions, Page } from "playwright-core" */

export const CHROMIUM =
  process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();

/** Only a failing test waits this long. */
const TIMEOUT_MS = 90_000;

/** Small, since the CPU draws it. */
const WINDOW = { viewport: { width: 720, height: 480 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/**
 * A browser whose pages must throw nothing.
 * @param {TestContext} t
 * @param {BrowserContextOptions} device
 * @param {string[]} args
 */
export async function browser(t, device = WINDOW, args = []) {
  const launched = await chromium.launch({ executablePath: CHROMIUM, args });
  const context = await launched.newContext(device);
  context.setDefaultTimeout(TIMEOUT_MS);
  /** @type {Error[]} */
  const errors = [];
  context.on("weberror", (error) => errors.push(error.error()));
  t.after(async () => {
    await launched.close();
    assert.deepEqual(errors, []);
  });
  return context;
}

export class Player {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * @param {BrowserContext} browser
   * @param {string} url
   */
  static async open(browser, url) {
    const page = await browser.newPage();
    await page.goto(url);
    return new Player(page);
  }

  /** @param {string} name */
  async play(name, button = "Play") {
    await this.page.getByLabel("Nickname").fill(name);
    await this.button(button).click();
    await this.reads("You are playing");
    return this;
  }

  /**
   * Opens a part of the lobby's footer.
   * @param {"Your cell" | "Party" | "More"} part
   */
  async unfold(part) {
    await this.page.locator("summary", { hasText: part }).click();
  }

  /** @param {number} count */
  async setBots(count) {
    await this.unfold("More");
    await this.page.getByRole("slider", { name: "Bots" }).fill(String(count));
  }

  /** @param {string} name */
  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** @param {string | RegExp} text */
  async reads(text) {
    await this.page.getByText(text).first().waitFor();
  }

  /** @param {string | RegExp} name */
  leader(name) {
    const board = this.page.getByRole("list", { name: "Leaderboard" });
    return board.getByRole("listitem").filter({ hasText: name }).first();
  }

  /** Its mass and place, unless it has no cells. */
  async self() {
    const figures = (await this.page.locator("#self").textContent())?.match(/[\d.]+/g);
    const [mass, x, y] = figures?.map(Number) ?? [];
    return figures ? { mass, x, y } : undefined;
  }

  /**
   * Points the mouse in a direction.
   * @param {number} x
   * @param {number} y
   */
  async steer(x, y) {
    const { width, height } = this.page.viewportSize() ?? WINDOW.viewport;
    const scale = Math.min(1, 150 / Math.hypot(x, y));
    await this.page.mouse.move(width / 2 + x * scale, height / 2 + y * scale);
  }

  /**
   * Tries `step` after each frame or so, until it is true.
   * @param {string} what
   * @param {() => Promise<unknown>} step
   */
  async until(what, step) {
    const deadline = Date.now() + TIMEOUT_MS;
    while (!(await step())) {
      assert(Date.now() < deadline, `never: ${what}`);
      await this.page.evaluate(() => new Promise(requestAnimationFrame));
    }
  }

  /** Swims to and fro, until it has eaten its way to `mass`. */
  async grow(/** @type {number} */ mass) {
    await this.until(`a mass of ${mass}`, async () => {
      const [self, turn] = [await this.self(), Date.now() / 2300];
      const reach = 500 + 300 * Math.sin(turn / 2.7);
      const goal = { x: 1000 + reach * Math.cos(turn), y: 1000 + reach * Math.sin(turn) };
      if (self) await this.steer(goal.x - self.x, goal.y - self.y);
      return self && self.mass >= mass;
    });
  }

  async keepsRegions() {
    return (await this.page.locator("#playing").getAttribute("data-keeps")) !== "0";
  }

  /** A driven browser shows all its pages, so this only tells the page that it is hidden. */
  async setHidden(/** @type {boolean} */ value) {
    await this.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  }
}
