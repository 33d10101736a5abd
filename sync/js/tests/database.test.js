// IndexedDB, in Chromium with no bundler.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { startChromium } from "./chromium.js";
import { first, startDaemon, startNode, until } from "./daemon.js";

/** @import { Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */

const daemon = await startDaemon("--web", process.cwd());
const browser = await startChromium();
after(() => browser.stop().finally(daemon.stop));

const LARGE = "0123456789".repeat(2000);

/** @param {TestContext} t */
const newTab = (t) => browser.open(t, `${daemon.url}/tests/plain.html`);

/**
 * Starts a node that dials nobody, with a collection named as its database is.
 * @param {Page} page
 * @param {string} database
 */
async function open(page, database) {
  const start = async (/** @type {string} */ database) =>
    (await import("namecast")).start({ database });
  const node = await page.evaluateHandle(start, database);
  const notes = await node.evaluateHandle((node, name) => node.collection(name), database);
  return {
    page,
    node,
    notes,
    ...(await node.evaluate(({ author, key }) => ({ author, key }))),
    /** @param {string} path @param {string} value */
    put: (path, value) =>
      notes.evaluate(async (it, [path, value]) => void (await it.put(path, value)), [path, value]),
    /** @param {string} line */
    append: (line) => notes.evaluate(async (it, line) => void (await it.append("log", line)), line),
    /** Each entry as `path=value`, sorted. */
    read: () =>
      notes.evaluate(async (it) =>
        (await Promise.all(it.entries().map(async (e) => `${e.path}=${await e.text()}`))).sort(),
      ),
    connect: () => node.evaluate((node, address) => node.connect(address), daemon.address),
    close: () => node.evaluate((node) => node.close()),
  };
}

/** @typedef {Record<string, [string | number[], number[]][]>} Rows */

/**
 * Every row of a database, by store.
 * @param {Page} page
 * @param {string} name
 */
function dump(page, name) {
  return page.evaluate(async (name) => {
    /** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
    const done = (request) => new Promise((end) => (request.onsuccess = () => end(request.result)));
    const plain = (/** @type {any} */ it) =>
      typeof it === "string" ? it : [...new Uint8Array(it)];
    const database = await done(indexedDB.open(`namecast/${name}`));
    /** @type {Record<string, unknown>} */
    const rows = {};
    for (const name of database.objectStoreNames) {
      const store = database.transaction(name).objectStore(name);
      const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
      rows[name] = keys.map((key, index) => [plain(key), plain(values[index])]);
    }
    database.close();
    return /** @type {Rows} */ (rows);
  }, name);
}

/**
 * Makes a database, or raises its version, and adds rows.
 * @param {Page} page
 * @param {{ name: string, version: number, rows: Rows }} database
 */
function restore(page, database) {
  return page.evaluate(async ({ name, version, rows }) => {
    const request = indexedDB.open(`namecast/${name}`, version);
    request.onupgradeneeded = () => {
      for (const [name, pairs] of Object.entries(rows)) {
        const store = request.result.createObjectStore(name);
        for (const [key, value] of pairs) {
          store.put(new Uint8Array(value), typeof key === "string" ? key : new Uint8Array(key));
        }
      }
    };
    await new Promise((resolve) => (request.onsuccess = resolve));
    request.result.close();
  }, database);
}

/**
 * Why a database is refused.
 * @param {Page} page
 * @param {string} database
 */
function refusal(page, database) {
  return page.evaluate(async (database) => {
    const { start } = await import("namecast");
    return start({ database }).then(String, (error) => `${error.code}: ${error.message}`);
  }, database);
}

test("an offline write survives a reload and a restart of the browser, and syncs later", async (t) => {
  const before = await open(await newTab(t), "offline");
  await before.put("large", LARGE);
  const object = await before.node.evaluate((node) => node.putObject("pinned"));
  await before.put("small", "one");
  await before.page.reload();

  const reloaded = await open(before.page, "offline");
  assert.deepEqual(await reloaded.read(), [`large=${LARGE}`, "small=one"]);
  await reloaded.put("small", "two");
  await browser.restart();

  // The page does not even have to open the collection.
  const node = await (
    await newTab(t)
  ).evaluateHandle(
    async (peer) => (await import("namecast")).start({ database: "offline", peers: [peer] }),
    daemon.address,
  );
  assert.equal(await node.evaluate((node) => node.author), before.author);
  const reader = await startNode(t, { peers: [daemon.address] });
  const copy = await reader.collection("offline");
  await until(() => copy.size === 2);
  assert.deepEqual([await copy.getText("small"), await copy.getText("large")], ["two", LARGE]);
  assert.equal(Buffer.from(await reader.getObject(object)).toString(), "pinned");
});

test("two offline tabs are one author on two nodes, and the next tab syncs both's writes", async (t) => {
  const pages = [await newTab(t), await newTab(t)];
  const [a, b] = await Promise.all(pages.map((page) => open(page, "tabs")));
  assert.equal(a.author, b.author);
  assert.notEqual(a.key, b.key);
  for (const round of ["1", "2"]) await Promise.all([a.append(`a${round}`), b.append(`b${round}`)]);
  await Promise.all([a.put("a", LARGE), b.put("b", "b")]);
  // The lower sequence is stored last, and must not replace the higher.
  await a.put("both", "older").then(() => a.put("both", "newer"));
  await b.put("both", "rival");
  await Promise.all(pages.map((page) => page.close()));

  const next = await open(await newTab(t), "tabs");
  const lines = ["log=a1", "log=a2", "log=b1", "log=b2"];
  assert.deepEqual(await next.read(), [`a=${LARGE}`, "b=b", "both=newer", ...lines]);
  await next.connect();
  const copy = await (await startNode(t, { peers: [daemon.address] })).collection("tabs");
  await until(async () => copy.root === (await next.notes.evaluate((it) => it.root)));
});

test("two online tabs see each other, and their copies of an entry become one again", async (t) => {
  const [a, b] = [await open(await newTab(t), "copies"), await open(await newTab(t), "copies")];
  await Promise.all([a.connect(), b.connect(), a.put("a", "1"), b.put("b", "2")]);
  await until(async () => (await a.read()).length + (await b.read()).length === 4);
  await Promise.all([a.close(), b.close()]);
  const records = async () => (await dump(a.page, "copies")).records.length;
  assert.equal(await records(), 4);

  const next = await open(a.page, "copies");
  assert.deepEqual(await next.read(), ["a=1", "b=2"]);
  await next.close();
  assert.equal(await records(), 2);
});

test("an unused object is deleted only by a tab that has been alone", async (t) => {
  const a = await open(await newTab(t), "objects");
  await a.put("a", LARGE);
  const b = await open(await newTab(t), "objects");
  await b.put("b", LARGE);
  await a.put("a", "small");
  await Promise.all([a.close(), b.close()]);

  const next = await open(a.page, "objects");
  assert.deepEqual(await next.read(), ["a=small", `b=${LARGE}`]);
  await next.notes.evaluate((notes) => notes.forget());
  await until(async () => (await dump(a.page, "objects")).objects.length === 0);
  const { memberships, records } = await dump(a.page, "objects");
  assert.deepEqual([memberships, records], [[], []]);
});

test("a write outlasts another tab's forgetting, and an invite another tab's joining", async (t) => {
  const [a, b] = [await open(await newTab(t), "forget"), await open(await newTab(t), "forget")];
  await a.notes.evaluate((notes) => notes.forget());
  await b.put("kept", "yes");

  const owner = await startNode(t, { peers: [daemon.address] });
  const team = await owner.collection({ name: "team", owner: owner.author });
  const invite = await team.invite([daemon.address]);
  await a.node.evaluate(async (node, invite) => void (await node.accept(invite)), invite);
  await b.node.evaluate(async (node, it) => void (await node.collection(it)), team.definition);
  await Promise.all([a.close(), b.close()]);

  const next = await open(a.page, "forget");
  assert.deepEqual(await next.read(), ["kept=yes"]);
  await next.node.evaluate(async (node, it) => {
    await (await node.collection(it)).put("from", "a guest");
  }, team.definition);
  await first(team.watch(), ({ author }) => author === next.author);
});

test("a write past the browser's quota fails, loses nothing, and works once there is room", async (t) => {
  // The browser remembers for a while how much room an origin has, so this one is new.
  const origin = daemon.url.replace("127.0.0.1", "localhost");
  const page = await browser.open(t, `${origin}/tests/plain.html`);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1_000_000 });
  const tab = await open(page, "quota");
  await tab.put("a", "before");

  /** @param {number} count @param {number} size */
  const write = (count, size) =>
    tab.notes.evaluate(
      (notes, [count, size]) => {
        const noise = () => Uint8Array.from({ length: size }, () => Math.random() * 256);
        const paths = Array.from({ length: count }, (_, index) => (index ? `b${index}` : "a"));
        const written = notes.write(paths.map((path) => ({ type: "put", path, value: noise() })));
        return written.then(
          () => "written",
          (error) => `${error.code}: ${error.message}`,
        );
      },
      [count, size],
    );
  assert.match(await write(200, 8000), /^storage-full: .*quota/);
  assert.match(await write(1, 2_000_000), /^storage-full: .*quota/);
  assert.deepEqual(await tab.read(), ["a=before"]);
  const other = await open(page, "quota");
  assert.deepEqual(await other.read(), ["a=before"]);

  await devtools.send("Storage.overrideQuotaForOrigin", { origin });
  assert.equal(await write(200, 8000), "written");
  assert.equal(await (await open(page, "quota")).notes.evaluate((it) => it.size), 200);
});

test("a page without Web Locks persists too", async (t) => {
  const page = await newTab(t);
  await page.evaluate(() => Reflect.deleteProperty(Navigator.prototype, "locks"));
  const a = await open(page, "insecure");
  await a.put("a", "b");
  const b = await open(page, "insecure");
  assert.notEqual(a.key, b.key);
  assert.deepEqual(await b.read(), ["a=b"]);
});

test("a newer or damaged database is refused, and left as it was", async (t) => {
  const tab = await open(await newTab(t), "newer");
  await tab.put("a", "b");
  await restore(tab.page, { name: "newer", version: 2, rows: {} });
  await assert.rejects(tab.put("a", "c"), /NamecastError: cannot use "namecast\/newer"/);
  const rows = await dump(tab.page, "newer");
  assert.match(await refusal(tab.page, "newer"), /^needs-newer: .*format 2/);
  assert.deepEqual(await dump(tab.page, "newer"), rows);

  rows.records.forEach(([, value]) => value.splice(10));
  await restore(tab.page, { name: "damaged", version: 1, rows });
  assert.match(await refusal(tab.page, "damaged"), /^storage: .*damaged/);
  assert.deepEqual((await dump(tab.page, "damaged")).records, rows.records);
});

test("a database of format 1 opens", async (t) => {
  const page = await newTab(t);
  const large = "x".repeat(8001);
  // `FIXTURE=$PWD/sync/js/tests/format-2.json sync/js/test` writes the next.
  if (process.env.FIXTURE) {
    const tab = await open(page, "fixture");
    await tab.put("small", "value").then(() => tab.put("large", large));
    await tab.append("line");
    const object = await tab.node.evaluate((node) => node.putObject("pinned"));
    const { author, key } = tab;
    const fixture = { author, key, object, rows: await dump(page, "fixture") };
    return writeFileSync(process.env.FIXTURE, `${JSON.stringify(fixture)}\n`);
  }
  const { author, key, object, rows } = JSON.parse(readFileSync("tests/format-1.json", "utf8"));
  await restore(page, { name: "fixture", version: 1, rows });
  const tab = await open(page, "fixture");
  assert.deepEqual([tab.author, tab.key], [author, key]);
  assert.deepEqual(await tab.read(), [`large=${large}`, "log=line", "small=value"]);
  assert.equal(
    await tab.node.evaluate(async (it, name) => (await it.getObject(name)).length, object),
    6,
  );
});
