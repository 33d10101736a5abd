// The Yjs provider, in Node.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { NamecastProvider } from "namecast/yjs";
import * as Y from "yjs";

import { startDaemon, startNode, until } from "./daemon.js";

const daemon = await startDaemon();
after(daemon.stop);

/**
 * @param {import("node:test").TestContext} t
 * @param {string} name
 */
async function editor(t, name, doc = new Y.Doc()) {
  const node = await startNode(t, { peers: [daemon.address] });
  /** @type {unknown[]} */
  const errors = [];
  const provider = await NamecastProvider.open(node, name, doc, { onError: (e) => errors.push(e) });
  return { node, provider, errors, text: doc.getText() };
}

test("edits of any size merge, also those made offline", async (t) => {
  const [alice, bob] = [await editor(t, "merge"), await editor(t, "merge")];
  const large = "0123456789".repeat(5000);
  alice.text.insert(0, large);
  await until(() => bob.text.length === large.length);

  bob.node.disconnect();
  bob.text.insert(0, "Bob ");
  bob.text.delete(4, 10);
  alice.text.insert(large.length, " Alice");
  await Promise.all([bob.provider.saved(), alice.provider.replicated()]);
  assert.ok(!bob.text.toString().endsWith("Alice"));
  bob.node.connect();
  const merged = `Bob ${large.slice(10)} Alice`;
  await until(() => alice.text.toString() === merged && bob.text.toString() === merged);
  assert.deepEqual([...alice.errors, ...bob.errors], []);
});

test("keystrokes share entries, and a latecomer reads them from the relay", async (t) => {
  const alice = await editor(t, "keys");
  for (let index = 0; index < 300; index++) {
    alice.text.insert(index, String(index % 10));
    await alice.provider.saved();
  }
  assert.ok(alice.provider.collection.size <= 10, `${alice.provider.collection.size} entries`);
  await alice.provider.replicated();
  await alice.node.close();

  const bob = await editor(t, "keys");
  await until(() => bob.provider.synced());
  assert.equal(bob.text.toString(), "0123456789".repeat(30));
});

test("what a document had before is published, and only once", async (t) => {
  const node = await startNode(t);
  const collection = await node.collection("before");
  const [doc, copy] = [new Y.Doc(), new Y.Doc()];
  doc.getText().insert(0, "not a draft");
  doc.getText().delete(0, 4);
  for (const each of [doc, doc, copy]) {
    await (await NamecastProvider.open(node, "before", each)).destroy();
    assert.equal(collection.size, 1);
  }
  assert.equal(copy.getText().toString(), "a draft");
});

test("an entry that is no update is reported and skipped", async (t) => {
  const [alice, bob] = [await editor(t, "junk"), await editor(t, "junk")];
  await alice.provider.collection.put("junk", new Uint8Array([9, 9, 9]));
  alice.text.insert(0, "fine");
  await until(() => bob.text.toString() === "fine" && bob.errors.length > 0);
  assert.match(String(bob.errors), /^NamecastError: cannot apply the entry at "junk" by \w+$/);
});

test("awareness follows an editor as it comes, drops out, returns and leaves", async (t) => {
  const [alice, bob] = [await editor(t, "aware"), await editor(t, "aware")];
  const seen = () => bob.provider.awareness.getStates().get(alice.provider.doc.clientID);
  alice.provider.awareness.setLocalStateField("name", "Alice");
  await until(() => seen()?.name === "Alice");
  alice.node.disconnect();
  await until(() => seen() === undefined);
  alice.node.connect();
  await until(() => seen()?.name === "Alice");
  await alice.provider.destroy();
  await until(() => seen() === undefined);
});
