// The whole API, in Node.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { start } from "namecast";

import { failure, first, run, startDaemon, startNode, until } from "./daemon.js";

const daemon = await startDaemon();
const peers = [daemon.address];
after(daemon.stop);

test("the README's four lines get a message, and the process ends once it closes", async (t) => {
  const lines = readFileSync("README.md", "utf8").match(/```js\n(.*?)\n```/s)?.[1];
  assert.equal(lines?.split("\n").length, 4);
  const script = lines.replace(/ws:[^"]+/, daemon.address).replace(/;$/, ", await node.close();");
  writeFileSync("hello.js", script);
  const room = await (await startNode(t, { peers })).join("hello", "Hello yourself");
  assert.deepEqual(await run(process.execPath, ["hello.js"]), {
    stdout: "Hello yourself\n",
    stderr: "",
  });
  room.close();
});

test("a topic tells of members and their values, and a second loop goes on from the first", async (t) => {
  const [alice, bob] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const [hers, his] = [await alice.join("room", "one"), await bob.listenTo("room")];
  const joined = await first(his, (event) => event.type === "joined");
  assert.equal(joined.type === "joined" && joined.author, alice.author);
  assert.equal((await first(his.updates())).text, "one");

  // She sets values while her own loop waits.
  const waiting = hers.updates().next();
  assert.throws(() => hers.updates(), /one loop at a time/);
  await Promise.all([hers.set("two"), hers.set(new Uint8Array([0, 255, 7]).subarray(1))]);
  const update = await first(his.updates(), (it) => it.text !== "two");
  assert.deepEqual(update.value, new Uint8Array([255, 7]));

  await assert.rejects(his.set("x"), failure("not-a-writer", /listener/));
  await assert.rejects(hers.set(new Uint8Array(2 ** 25 + 1)), failure("too-large", /32 MiB/));
  await hers.leave();
  assert.equal((await waiting).done, true);
  await first(his, (event) => event.type === "left");
});

test("a collection is shared with another node and with the command line", async (t) => {
  const [alice, bob] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const hers = await alice.collection("notes");
  const large = new Uint8Array(randomBytes(100_000));
  const receipt = await hers.write([
    { type: "put", path: "greeting", value: "grüß dich" },
    { type: "put", path: "large", value: large },
    { type: "append", path: "chat", value: "first" },
    { type: "append", path: "chat", value: "second" },
  ]);
  await receipt.replicated();
  await alice.close();
  assert.equal(
    (await daemon.command("collection", "get", "notes", "greeting")).trim(),
    "grüß dich",
  );

  const his = await bob.collection("notes");
  await bob.connected();
  await until(() => his.size === 4);
  assert.equal(await his.synced(), true);
  assert.deepEqual(await his.get("large"), large);
  assert.equal(his.entry("large")?.size, large.length);
  assert.equal(his.entry("greeting")?.author, alice.author);
  assert.deepEqual(await Promise.all(his.log("chat").map((it) => it.text())), ["first", "second"]);

  await daemon.command("collection", "put", "notes", "greeting", "hello");
  await first(his.watch(), async ({ entry }) => (await entry?.text()) === "hello");
  assert.equal(await his.getText("greeting"), "hello");
  assert.equal(his.entries().filter((it) => it.path === "greeting").length, 2);
  await his.remove("greeting");
  assert.equal(await his.get("greeting"), undefined);
  assert.deepEqual(
    his.merged().map((it) => it.path),
    ["large"],
  );
});

test("a write takes its bytes when it is called, and a failed batch changes nothing", async (t) => {
  const notes = await (await startNode(t)).collection("batch");
  const buffer = new Uint8Array([1]);
  const written = notes.put("a", buffer);
  buffer[0] = 2;
  await written;
  const batch = notes.write([
    { type: "remove", path: "a" },
    { type: "put", path: "", value: "" },
  ]);
  await assert.rejects(batch, failure("invalid", /a path has 1 to 255 bytes/));
  assert.deepEqual(await notes.get("a"), new Uint8Array([1]));
});

test("an object goes from one node to another", async (t) => {
  const [alice, bob] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const bytes = new Uint8Array(randomBytes(1_000_000));
  const name = await alice.putObject(bytes);
  assert.deepEqual(await bob.getObject(name), bytes);
  await alice.removeObject(name);
  const huge = name.replace(/v=\d+$/, "v=5000000000");
  await assert.rejects(bob.getObject(huge), failure("too-large", /256 MiB/));
  await assert.rejects(
    bob.putObject(new ArrayBuffer(2 ** 28 + 1)),
    failure("too-large", /256 MiB/),
  );
});

test("an owner invites, grants and revokes", async (t) => {
  const [owner, guest] = [await startNode(t, { peers }), await startNode(t)];
  const definition = { name: "team", owner: owner.author };
  const team = await owner.collection(definition);
  const invite = await team.invite(["127.0.0.1:1", daemon.address]);
  const refused = guest.accept(await team.invite(["127.0.0.1:1"]));
  await assert.rejects(refused, failure("invalid", /127.0.0.1:1, which is no WebSocket/));
  const guests = await guest.accept(invite);
  assert.deepEqual(
    guest.peers().map((it) => it.address),
    peers,
  );
  assert.deepEqual(guest.collections(), [definition]);
  await guests.put("by", "the guest");
  await first(team.watch(), ({ author }) => author === guest.author);
  await assert.rejects(guests.grant(guest.author), failure("not-the-owner", /owner/));

  const changes = guests.watch();
  await team.revoke(invite);
  await first(changes, ({ cause }) => cause === "revoked");
  await assert.rejects(guests.put("by", "again"), failure("not-a-writer", /may not write/));

  await team.grant(guest.author);
  await until(() => guests.writers().includes(guest.author));
  await guests.put("by", "a writer");
  await until(async () => (await team.getText("by")) === "a writer");
  await team.revoke(guest.author);
  assert.equal(team.size, 0);
});

test("a write made while disconnected goes out on connecting", async (t) => {
  const node = await startNode(t, { peers });
  await node.connected();
  assert.deepEqual(node.peers(), [{ address: daemon.address, state: "connected" }]);
  node.disconnect();
  assert.deepEqual(node.peers(), []);
  const receipt = await (await node.collection("later")).put("a", "offline");
  const signal = AbortSignal.timeout(200);
  await assert.rejects(receipt.replicated({ signal }), { name: "TimeoutError" });
  node.connect();
  await receipt.replicated();
  assert.equal((await daemon.command("collection", "get", "later", "a")).trim(), "offline");
});

test("a node finds its relay again after a restart", async (t) => {
  const relay = await startDaemon();
  t.after(relay.stop);
  const node = await startNode(t, { peers: [relay.address] });
  await node.connected();
  await relay.kill();
  await until(() => node.peers()[0].state === "failed");
  assert.ok(node.peers()[0].reason);
  const receipt = await (await node.collection("restart")).put("a", "b");
  await relay.restart();
  await receipt.replicated();
});

test("closing ends loops quietly, and fails waits and later calls", async (t) => {
  const node = await startNode(t);
  const [notes, other] = [await node.collection("a"), await node.collection("b")];
  const [ended, ofNotes, ofOther] = [notes.watch(), notes.watch(), other.watch()];
  const pending = [ended, ofNotes, ofOther, (await node.join("c")).updates()].map((it) =>
    it.next(),
  );

  await ended.return?.();
  assert.equal((await pending[0]).done, true);
  const receipt = await notes.put("a", "b");
  assert.equal((await pending[1]).value.path, "a");

  const [next, replicated] = [ofNotes.next(), receipt.replicated()];
  notes.close();
  await assert.rejects(replicated, failure("closed", /collection is closed/));
  assert.equal((await next).done, true);
  assert.deepEqual(node.collections(), [{ name: "b" }]);

  const connected = assert.rejects(node.connected(), failure("closed", /node is closed/));
  await Promise.all([node.close(), node.close(), connected]);
  assert.deepEqual([(await pending[2]).done, (await pending[3]).done], [true, true]);
  await assert.rejects(other.put("a", "b"), failure("closed", /closed/));
  await assert.rejects(node.join("d"), failure("closed", /closed/));
});

test("a secret keeps the author from one run to the next", async (t) => {
  const node = await startNode(t);
  assert.equal((await startNode(t, { secret: node.exportSecret() })).author, node.author);
});

test("bad input is refused by name", async (t) => {
  const node = await startNode(t);
  const notes = await node.collection("notes");
  /** @type {any} */
  const [number, misspelt] = [7, { name: "a", onwer: node.author }];
  /** @type {[() => Promise<unknown>, import("node:assert").AssertPredicate][]} */
  const cases = [
    [() => start({ peers: ["ws://"] }), failure("invalid", /cannot read "ws:\/\/"/)],
    [() => start({ peers: ["127.0.0.1:1"] }), failure("invalid", /ws:\/\//)],
    [() => start({ database: "a" }), failure("storage", /no IndexedDB/)],
    [() => start({ secret: new Uint8Array(3) }), failure("invalid", /32 bytes/)],
    [() => start({ peers: number }), /TypeError: the peers must be an array/],
    [() => node.collection(""), failure("invalid", /name has 1 to 255 bytes/)],
    [() => node.collection({ name: "a", owner: "me" }), failure("invalid", /"me"/)],
    [() => node.collection({ name: "a", retention: -5 }), failure("invalid", /at least 1s/)],
    [() => node.collection(misspelt), /TypeError: .* not "onwer"/],
    [() => node.join(number), /TypeError: a name must be a string, not number/],
    [() => node.accept("namecast:abc"), failure("invalid", /cut short/)],
    [() => node.getObject("/cat"), failure("invalid", /an object's name/)],
    [() => notes.put("a", number), /TypeError: a value must be a string or bytes/],
  ];
  for (const [call, expected] of cases) await assert.rejects(call, expected, String(call));
});
