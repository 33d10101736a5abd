// Private collections, in Node and in Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { NamecastProvider } from "namecast/yjs";
import * as Y from "yjs";

import { startChromium } from "./chromium.js";
import { first, startDaemon, startNode, until } from "./daemon.js";

/** @import { TestContext } from "node:test" */

const daemon = await startDaemon("--web", process.cwd());
const peers = [daemon.address];
after(daemon.stop);

const LARGE = "a large secret ".repeat(2000);
const PRIVATE = { code: "private", message: /this collection is private/ };

/** @param {TestContext} t @param {string} name */
async function create(t, name) {
  const owner = await startNode(t, { peers });
  return { owner, team: await owner.collection({ name, owner: owner.author, private: true }) };
}

test("each member can do what its invite allows, and a stranger is told why it cannot", async (t) => {
  const { owner, team } = await create(t, "roles");
  await team.put("small", "a secret");
  await (await team.put("large", LARGE)).replicated();
  /** @param {import("namecast").Permission} permission */
  const guest = async (permission) => {
    const node = await startNode(t);
    return { node, copy: await node.accept(await team.invite(peers, { permission })) };
  };
  const [writer, reader, blind] = [await guest("write"), await guest("read"), await guest("blind")];

  assert.equal(await reader.copy.getText("large"), LARGE);
  assert.equal(reader.copy.entry("large")?.size, LARGE.length);
  await assert.rejects(reader.copy.put("a", "b"), { code: "not-a-writer" });
  await writer.copy.put("reply", "seen");
  await first(reader.copy.watch(), ({ path }) => path === "reply");
  await until(() => team.members().length === 4);
  const permissions = new Map(team.members().map((it) => [it.author, it.permission]));
  assert.deepEqual(
    [owner, writer.node, reader.node, blind.node].map((it) => permissions.get(it.author)),
    ["write", "write", "read", "blind"],
  );

  const stranger = await (await startNode(t, { peers })).collection(team.definition);
  for (const copy of [blind.copy, stranger]) {
    await assert.rejects(copy.get("small"), PRIVATE);
    await assert.rejects(copy.watch().next(), PRIVATE);
    assert.throws(() => copy.entries(), PRIVATE);
  }

  assert.equal((await writer.node.collection("roles")).id, team.id);
  await writer.node.collection({ name: "roles" });
  await assert.rejects(writer.node.collection("roles"), /several collections/);

  const watching = assert.rejects(
    first(writer.copy.watch(), () => false),
    PRIVATE,
  );
  await team.revoke(writer.node.author, { keepEntries: true });
  await watching;
  await team.put("later", "a new secret");
  await until(async () => (await reader.copy.getText("later")) === "a new secret");
  assert.equal(await reader.copy.getText("reply"), "seen");
  await until(() => writer.copy.root === team.root);
  await assert.rejects(writer.copy.get("later"), PRIVATE);
});

test("a private document has private awareness, which a reader only sees", async (t) => {
  const { owner, team } = await create(t, "document");
  const hers = await NamecastProvider.open(owner, team.definition, new Y.Doc());
  hers.doc.getText().insert(0, "a secret");
  hers.awareness.setLocalStateField("name", "Alice");

  const reader = await startNode(t);
  const { definition } = await reader.accept(await team.invite(peers, { permission: "read" }));
  /** @type {unknown[]} */
  const errors = [];
  const onError = (/** @type {unknown} */ error) => errors.push(error);
  const his = await NamecastProvider.open(reader, definition, new Y.Doc(), { onError });
  await until(() => his.doc.getText().toString() === "a secret");
  await until(() => his.awareness.getStates().get(hers.doc.clientID)?.name === "Alice");
  assert.deepEqual(errors, []);

  const outside = await reader.listenTo(`yjs/${team.id}`);
  const event = await first(outside);
  assert.equal(event.type, "synced");
});

test("a page reads a private collection again after a reload, with no link", async (t) => {
  const { team } = await create(t, "page");
  await team.put("large", LARGE);
  const browser = await startChromium();
  const page = await browser.open(t, `${daemon.url}/tests/plain.html`);
  t.after(browser.stop);
  await page.evaluate(
    async (invite) => {
      const node = await (await import("namecast")).start({ database: "private" });
      const copy = await node.accept(invite);
      await copy.put("from", `the page read ${(await copy.getText("large"))?.length}`);
      await (await copy.put("own", "a page's secret ".repeat(1000))).replicated();
    },
    await team.invite(peers),
  );
  await until(async () => (await team.getText("from")) === `the page read ${LARGE.length}`);

  await page.reload();
  const read = await page.evaluate(async (definition) => {
    const node = await (await import("namecast")).start({ database: "private" });
    node.disconnect();
    return (await node.collection(definition)).getText("own");
  }, team.definition);
  assert.equal(read, "a page's secret ".repeat(1000));
});
