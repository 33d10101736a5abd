// Logs that a consumer can resume.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { failure, first, startDaemon, startNode, until } from "./daemon.js";

const daemon = await startDaemon();
const peers = [daemon.address];
after(daemon.stop);

/**
 * What a watch reports until it has caught up, and its cursor then.
 * @param {import("namecast").Collection} collection
 * @param {import("namecast").WatchOptions} options
 */
async function read(collection, options = {}) {
  const changes = await collection.changes(options);
  const events = [];
  for await (const event of changes) {
    if (event.type === "caught-up") break;
    events.push(
      event.type === "change" ? ((await event.entry?.text()) ?? event.cause) : event.type,
    );
  }
  return { events, cursor: changes.cursor };
}

test("a cursor goes on from another node, and from the command line", async (t) => {
  const alice = await (await startNode(t, { peers })).collection("alarms");
  const earliest = new Date();
  await (await alice.append("hall", "one")).replicated();
  const time = alice.log("hall")[0].time;
  assert.ok(time && earliest <= time && time <= new Date());
  const { events, cursor } = await read(alice, { cursor: null });
  assert.deepEqual(events, ["one"]);

  await (await alice.append("hall", "two")).replicated();
  writeFileSync("cursor", cursor);
  const row = await daemon.command(
    ..."collection watch alarms --once --json --cursor cursor".split(" "),
  );
  assert.equal(JSON.parse(row).value, "two");

  await alice.append("hall", "three");
  const bob = await (await startNode(t, { peers })).collection("alarms");
  await until(() => bob.size === 3);
  assert.deepEqual(bob.log("hall")[0].time, time);
  assert.deepEqual((await read(bob, { cursor: readFileSync("cursor", "utf8") })).events, ["three"]);
});

test("reads and watches take a prefix or a range, and a watch can leave out the past", async (t) => {
  const notes = await (await startNode(t)).collection("paths");
  await notes.write(["a", "b/1", "b/2", "c"].map((path) => ({ type: "put", path, value: path })));
  await notes.append("b/log", "line");
  const paths = (/** @type {import("namecast").Entry[]} */ all) => all.map((it) => it.path);
  assert.deepEqual(paths(notes.entries({ prefix: "b/" })), ["b/1", "b/2", "b/log"]);
  assert.deepEqual(paths(notes.merged({ start: "b/2", end: "d" })), ["b/2", "c"]);

  const changes = await notes.changes({ prefix: "b/", onlyNew: true });
  assert.deepEqual((await changes.next()).value, { type: "caught-up", answered: false });
  const [next, before] = [changes.next(), changes.cursor];
  await notes.put("a", "elsewhere");
  await notes.put("b/1", "new");
  assert.equal((await next).value.path, "b/1");

  const last = changes.next();
  notes.close();
  assert.equal((await last).done, true);
  assert.notEqual(changes.cursor, before);
});

test("a trim reaches other replicas, and a consumer that it passed is told", async (t) => {
  const [owner, guest] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const definition = { name: "trimmed", owner: owner.author, trimmable: true };
  const [logs, copy] = [await owner.collection(definition), await guest.collection(definition)];
  assert.deepEqual(logs.definition, definition);
  await logs.append("log", "one");
  const { cursor } = await read(logs);
  await logs.append("log", "two");
  await logs.append("log", "three");
  await until(() => copy.size === 3);

  const watch = copy.watch();
  await assert.rejects(copy.trim("log", 0), failure("not-the-owner", /owner can trim/));
  assert.equal(await logs.trim("log", 1), 2);
  await first(watch, ({ cause }) => cause === "trimmed");
  assert.deepEqual((await read(copy, { cursor })).events, ["missed", "three"]);
});

test("bad cursors and trims are refused by name", async (t) => {
  const node = await startNode(t);
  const [notes, other] = [await node.collection("notes"), await node.collection("other")];
  const { cursor } = await other.changes();
  /** @type {any} */
  const misspelt = { prefx: "a" };
  await assert.rejects(notes.changes({ cursor }), failure("invalid", /another collection/));
  await assert.rejects(notes.changes({ cursor: "x" }), failure("invalid", /not a cursor/));
  await assert.rejects(notes.changes(misspelt), /TypeError: .* not "prefx"/);
  await assert.rejects(notes.trim("log", 1), failure("invalid", /trimmable/));
  for (const keep of [-1, NaN]) await assert.rejects(notes.trim("log", keep), /whole number/);
});
