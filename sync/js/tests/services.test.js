// Requests and replies.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";

import { failure, startDaemon, startNode, until } from "./daemon.js";

const daemon = await startDaemon();
const peers = [daemon.address];
after(daemon.stop);

/**
 * A caller and a server, once the first can reach the second.
 * @param {import("node:test").TestContext} t
 * @param {string} name
 * @param {import("namecast").Handler} handler
 */
async function serving(t, name, handler) {
  const [caller, server] = [await startNode(t, { peers }), await startNode(t, { peers })];
  const service = server.serve(name, handler, { allow: [caller.author] });
  server.serve(`${name}/ready`, () => {});
  await until(() => caller.call(`${name}/ready`).catch(() => false));
  return { caller, server, service };
}

test("a request gets its reply, small or large, and each side knows the other", async (t) => {
  /** @type {string[]} */
  const callers = [];
  const { caller, server } = await serving(t, "echo", ({ caller, value }) => {
    callers.push(caller);
    return value;
  });
  const reply = await caller.call("echo", "grüß dich", { from: [server.author] });
  assert.deepEqual([reply.text, reply.server], ["grüß dich", server.author]);
  const large = randomBytes(1_000_000);
  assert.ok(large.equals((await caller.call("echo", large, { timeout: 60_000 })).value));
  assert.deepEqual(callers, [caller.author, caller.author]);
});

test("each way for a call to fail has its code", async (t) => {
  /** @type {import("namecast").Handler} */
  const pump = ({ text }) => {
    if (text === "hang") return new Promise(() => {});
    if (text === "flood") return new Uint8Array(2 ** 25 + 1);
    throw new Error("the valve is stuck");
  };
  const { caller, server } = await serving(t, "pump", pump);
  const stranger = await startNode(t, { peers });
  await assert.rejects(caller.call("pump"), failure("server-failed", /valve is stuck/));
  await assert.rejects(caller.call("pump", "flood"), failure("server-failed", /32 MiB/));
  await assert.rejects(caller.call("pump", "hang", { timeout: 2000 }), failure("timeout", /may/));
  const signal = AbortSignal.timeout(100);
  await assert.rejects(caller.call("pump", "hang", { signal }), { name: "TimeoutError" });
  await assert.rejects(stranger.call("pump"), failure("not-allowed", /does not allow/));
  await assert.rejects(caller.call("absent"), failure("no-server", /nobody serves/));
  const from = [stranger.author];
  await assert.rejects(caller.call("pump", "", { from }), failure("no-server", /nobody serves/));

  await assert.rejects(
    caller.call("pump", "", { from: [] }),
    failure("no-server", /nobody serves/),
  );
  await assert.rejects(caller.call("pump", "", { from: ["me"] }), failure("invalid", /"me"/));
  assert.throws(() => server.serve("", pump), failure("invalid", /a service has a plain name/));
  const hanging = caller.call("pump", "hang", { timeout: Number.MAX_SAFE_INTEGER });
  await Promise.all([assert.rejects(hanging, failure("closed", /node is closed/)), caller.close()]);
});

test("a service that is closed answers what it had taken, and then nobody serves", async (t) => {
  const { caller, service } = await serving(t, "last", async () => {
    service.close();
    await Promise.resolve();
    return "goodbye";
  });
  assert.equal((await caller.call("last")).text, "goodbye");
  await until(() =>
    caller
      .call("last")
      .catch((error) => error.code)
      .then((it) => it === "no-server"),
  );
});

test("the command line calls a server in JavaScript", async (t) => {
  const server = await startNode(t, { peers });
  server.serve("shout", ({ text }) => text.toUpperCase());
  assert.equal((await server.call("shout", "itself")).text, "ITSELF");
  await until(async () => (await daemon.command("call", "shout", "hi").catch(String)) === "HI");
});
