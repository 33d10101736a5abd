import assert from "node:assert/strict";
import { test } from "node:test";

import { Player, browser } from "./player.js";
import { desktop, relay, staticHost } from "./processes.js";

test("a party's link leads into its world of teams, which a lone page has filled", async (t) => {
  const [host, tabs] = [await relay(t), await browser(t)];
  const ada = await Player.open(tabs, host.url);
  await ada.setBots(1);
  await ada.page.getByLabel("Teams").check();
  await ada.unfold("Party");
  await ada.page.getByLabel("Party's name").fill("night owls");
  await ada.play("Ada");
  await ada.leader(/^(?!Ada)/).waitFor();
  assert.equal(new URL(ada.page.url()).searchParams.get("party"), "night owls");

  const bob = await Player.open(tabs, ada.page.url());
  await bob.reads("You are invited to “Teams”");
  await bob.reads("the party “night owls”");
  await bob.play("Bob");
  await ada.leader("Bob").waitFor();

  await bob.reads((await ada.page.getByText("You are in team").textContent()) ?? "");
  await bob.button("Team chat").press("Enter");
  await bob.page.locator("#line").fill("left");
  await bob.page.locator("#line").press("Enter");
  await ada.reads("Bob to the team: left");
});

test("a page plays rounds, and remembers that and its settings", async (t) => {
  const tabs = await browser(t, { viewport: { width: 720, height: 480 }, reducedMotion: "reduce" });
  const ada = await Player.open(tabs, (await staticHost(t)).url);
  await ada.setBots(1);
  await ada.page.getByLabel("Rounds").check();
  await ada.play("Ada", "Play against bots");
  await ada.page.getByRole("listitem").nth(1).waitFor();
  await ada.reads(/Round \d+ /);
  const stored = async () => {
    return JSON.parse(await ada.page.evaluate(() => localStorage["petri.settings"] ?? "{}"));
  };
  await ada.page.keyboard.press("m");
  await ada.until("the mute is stored", async () => (await stored()).muted);
  assert((await stored()).reduced_motion);

  const rebound = JSON.stringify({ keys: { split: "Q" } });
  await ada.page.evaluate((text) => localStorage.setItem("petri.settings", text), rebound);
  await ada.page.goto(ada.page.url());
  await ada.reads("Q splits");
  await ada.reads("shrinking dish");
  assert(await ada.page.getByLabel("Rounds").isChecked());
});

test("a page that a link leads into an empty world gets bots", async (t) => {
  const host = await relay(t);
  const { link } = await desktop(t, "--peer", host.address, "--bots", "0");
  const ada = await Player.open(await browser(t), link);
  await ada.setBots(1);
  await ada.play("Ada");
  await ada.leader(/^(?!Ada)/).waitFor();
});
