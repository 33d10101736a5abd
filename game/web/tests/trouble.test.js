import assert from "node:assert/strict";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { Player, browser } from "./player.js";
import { PETRI_WEB, desktop, relay, staticHost } from "./processes.js";

test("the bundle is at most 3 MB compressed", async () => {
  const names = await readdir(PETRI_WEB, { recursive: true });
  const files = names.filter((name) => name.endsWith(".gz"));
  const sizes = await Promise.all(files.map(async (it) => (await stat(join(PETRI_WEB, it))).size));
  assert(files.some((name) => name.endsWith(".wasm.gz")));
  assert(sizes.reduce((sum, size) => sum + size) <= 3_000_000, String(sizes));
});

test("a static host with no relay offers bots", async (t) => {
  const ada = await Player.open(await browser(t), (await staticHost(t)).url);
  await ada.reads("No relay answers");
  await ada.play("Ada", "Play against bots");
  await ada.page.getByRole("listitem").nth(3).waitFor();
});

test("the box for a name holds no more than others will see", async (t) => {
  const ada = await Player.open(await browser(t), (await staticHost(t)).url);
  await ada.reads("No relay answers");
  await ada.page.locator("#name").fill("é".repeat(20));
  assert.equal(await ada.page.locator("#name").inputValue(), "é".repeat(16));
});

test("a static host's page reaches only a relay that allows it", async (t) => {
  const [pages, tabs] = [await staticHost(t), await browser(t)];
  const [closed, open] = [await relay(t), await relay(t, "--allow-origin", pages.origin)];
  const { hash } = new URL((await desktop(t, "--peer", open.address, "--bots", "0")).link);
  const ada = await Player.open(tabs, `${pages.url}?relay=${closed.address}${hash}`);
  await ada.reads(`Cannot reach the relay at ${closed.address}`);

  await ada.page.goto(`${pages.url}?relay=${open.address}${hash.slice(0, -5)}`);
  await ada.reads("the invite is damaged or cut short");
  await ada.page.goto(`${pages.url}?relay=${open.address}${hash}`);
  await ada.reads("You are invited");
  await ada.play("Ada");
});

test("a browser without WebGL is told so", async (t) => {
  const tabs = await browser(t, undefined, ["--disable-3d-apis"]);
  const ada = await Player.open(tabs, (await staticHost(t)).url);
  await ada.reads("Petri needs WebGL");
  assert(await ada.button("Play").isHidden());
});

test("stored values that make no sense stop no game, and the bests among them are kept", async (t) => {
  const ada = await Player.open(await browser(t), (await staticHost(t)).url);
  const settings = '{"muted":"yes","bests":{"mass":900}}';
  await ada.page.evaluate((settings) => {
    const choices = { colour: 7, bots: -1, world: "lake", skin: 99, team: 3, strength: [] };
    Object.assign(localStorage, { petri: JSON.stringify(choices), "petri.settings": settings });
  }, settings);
  await ada.page.reload();
  await ada.reads("No relay answers");
  await ada.play("Ada", "Play against bots");
  await ada.page.keyboard.press("m");
  await ada.page.reload();
  assert.equal(await ada.page.evaluate(() => localStorage["petri.settings"]), settings);
});
