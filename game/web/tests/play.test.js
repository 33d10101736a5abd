import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, Player, browser } from "./player.js";
import { PETRI_WEB, desktop, relay } from "./processes.js";

const OTHER = /^(?!.*\(you\))/;

test("a link leads to a desktop bot, through a reload and a relay's restart", async (t) => {
  const host = await relay(t);
  const bot = await desktop(t, "--peer", host.address, "--world", "drop");
  const ada = await Player.open(await browser(t), bot.link);
  await ada.reads("You are invited to “drop”");
  await ada.setBots(0);
  await ada.unfold("Your cell");
  await ada.page.getByLabel("Violet").check();
  await ada.play("Ada");
  await ada.leader(OTHER).waitFor();
  await ada.steer(0, 0);
  await ada.reads(/ ate you/);

  await ada.page.reload();
  assert.equal(await ada.page.getByLabel("Nickname").inputValue(), "Ada");
  assert(await ada.page.getByLabel("Violet").isChecked());
  await ada.reads("You are invited");
  // The name has kept the focus while the game loaded.
  await ada.page.keyboard.press("Enter");
  await ada.leader("Ada (you)").waitFor();

  await host.kill();
  await ada.reads("The connection is lost");
  await host.restart();
  await ada.reads(/You are playing| ate you/);
  // Only a link that works again can tell of a bot that has come since.
  const late = await desktop(t, "--peer", host.address, "--invite", bot.link, "--bots", "3");
  const others = ada.page.getByRole("listitem").filter({ hasText: OTHER });
  await others.nth(1).waitFor();

  const report = await bot.report();
  assert(report.cells_eaten >= 1 && report.snapshots_verified > 0, JSON.stringify(report));
  assert.equal(report.snapshots_rejected + (await late.report()).snapshots_rejected, 0);
});

test("two tabs alone keep a world, chat, and eat each other", async (t) => {
  const [host, tabs] = [await relay(t), await browser(t)];
  const ada = await Player.open(tabs, host.url);
  await ada.setBots(0);
  await ada.page.getByLabel("drop").check();
  await ada.play("Ada");
  await ada.until("Ada keeps the region", () => ada.keepsRegions());

  const bob = await Player.open(tabs, host.url);
  await bob.reads("drop · live");
  await bob.play("<b>Bob</b>");
  assert.equal(bob.page.url(), ada.page.url());
  await ada.leader("<b>Bob</b>").waitFor();

  await ada.setHidden(true);
  await bob.until("Bob takes over", () => bob.keepsRegions());
  assert(!(await ada.keepsRegions()));
  await ada.setHidden(false);

  // They meet in a corner, which takes no aim, however few frames a busy machine draws.
  await bob.steer(-100, -100);
  await bob.reads("at 0, 0");
  await ada.grow(((await bob.self())?.mass ?? 0) * 1.3 + 3);
  await ada.steer(-100, -100);
  await bob.reads("Ada ate you");

  await ada.steer(0, 0);
  await ada.page.keyboard.press("Enter");
  await ada.page.locator("body > input:focus").waitFor({ state: "attached" });
  await ada.page.keyboard.type("good game");
  await ada.page.keyboard.press("Enter");
  await bob.reads("Ada: good game");
});

test("a phone steers, splits, ejects and chats by touch, and fits either way up", async (t) => {
  const options = ["--listen", "ws://127.0.0.1:0", "--web", PETRI_WEB, "--bots", "0"];
  const host = await desktop(t, ...options, "--world", "drop", "--private");
  const ada = await Player.open(await browser(t, PHONE), host.link);
  const fits = async (/** @type {string[]} */ buttons) => {
    for (const [width, height] of [
      [844, 390],
      [390, 844],
    ]) {
      await ada.page.setViewportSize({ width, height });
      for (const name of buttons) {
        const box = await ada.button(name).boundingBox();
        assert(box && box.height >= 44 && box.x >= 0 && box.y >= 0, name);
        assert(box.x + box.width <= width && box.y + box.height <= height, name);
      }
    }
  };
  await ada.reads("A private game");
  await fits(["Play", "Play against bots"]);
  await ada.play("Ada");
  await fits(["Split", "Eject", "Chat", "Menu"]);

  await ada.button("Chat").tap();
  await ada.page.keyboard.insertText("hej då");
  await ada.page.keyboard.press("Enter");
  await ada.reads("Ada: hej då");

  ada.steer = async (x, y) => {
    const scale = 120 / Math.hypot(x, y);
    await ada.page.touchscreen.tap(195 + x * scale, 422 + y * scale);
  };
  await ada.grow(58);
  // A cell at full speed would catch up with its own blob.
  await ada.page.touchscreen.tap(195, 424);
  await ada.button("Eject").tap();
  await ada.until("Ada ejects", async () => ((await ada.self())?.mass ?? Infinity) < 55);
  await ada.grow(38);
  await ada.button("Split").tap();
  await ada.reads("in 2 cells");
});
