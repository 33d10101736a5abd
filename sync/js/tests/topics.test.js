// Patterns, retained and large values, and topics that take their writers from a collection.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";

import { failure, first, startDaemon, startNode, until } from "./daemon.js";

const daemon = await startDaemon();
const peers = [daemon.address];
after(daemon.stop);

test("a pattern follows the matching topics, present and future, and lists them", async (t) => {
  const [sensor, dashboard] = [await startNode(t, { peers }), await startNode(t, { peers })];
  await sensor.join("site/roof/wind", "9");
  await sensor.join("site/roof/temp", "21");
  const temps = await dashboard.subscribe("site/*/temp");
  const { topic, text, author, skipped, retained } = await first(temps.updates());
  assert.deepEqual([topic, text, author], ["site/roof/temp", "21", sensor.author]);
  assert.deepEqual([skipped, retained], [0, false]);

  await sensor.join("site/cellar/temp", "12");
  assert.equal((await first(temps.updates())).topic, "site/cellar/temp");
  assert.deepEqual(await dashboard.topics("site/roof/**"), [
    { name: "site/roof/temp", members: 1, retained: false },
    { name: "site/roof/wind", members: 1, retained: false },
  ]);
  await assert.rejects(dashboard.subscribe("site/a*"), failure("invalid", /"site\/a\*"/));
});

test("a retained value outlives its node", async (t) => {
  const sensor = await startNode(t, { peers });
  await sensor.retain("field/moisture", "dry");
  await sensor.close();
  const later = await startNode(t, { peers });
  for (const topic of [await later.listenTo("field/moisture"), await later.subscribe("field/*")]) {
    const { text, author, retained } = await first(topic.updates());
    assert.deepEqual([text, author, retained], ["dry", sensor.author, true]);
  }
  assert.ok((await later.topics()).some((it) => it.name === "field/moisture" && it.retained));
});

test("a topic carries a large value", async (t) => {
  const [camera, viewer] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const picture = randomBytes(2 ** 24);
  await camera.join("camera", picture);
  assert.ok(picture.equals((await first((await viewer.listenTo("camera")).updates())).value));
});

test("only the writers of an owned collection are heard in its topics", async (t) => {
  const [owner, stranger] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const definition = { name: "fleet", owner: owner.author };
  const [fleet, copy] = [await owner.collection(definition), await stranger.collection(definition)];
  await stranger.join("fleet/orders", "forged");
  await until(async () => (await owner.topics("fleet/*")).length > 0);
  await assert.rejects(copy.join("fleet/orders", "forged"), failure("not-a-writer", /not write/));

  await fleet.join("fleet/orders", "genuine");
  const listener = await (await startNode(t, { peers })).collection(definition);
  for (const topic of [
    await listener.listenTo("fleet/orders"),
    await listener.subscribe("fleet/*"),
  ]) {
    const heard = [];
    let isSynced = false;
    for await (const event of topic) {
      if (event.type === "update") heard.push(event.text);
      isSynced ||= event.type === "synced";
      if (isSynced && heard.length > 0) break;
    }
    assert.deepEqual(heard, ["genuine"]);
  }
  const open = await owner.collection("open");
  await assert.rejects(open.listenTo("a"), failure("invalid", /only one with an owner/));
});
