// A real daemon on loopback, and what every test needs.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

import { NamecastError, start } from "namecast";

const binary = process.env.NAMECAST ?? "namecast";

export const run = promisify(execFile);

/**
 * Starts a relay that keeps every collection.
 * @param {string[]} flags
 */
export async function startDaemon(...flags) {
  const home = mkdtempSync(join(tmpdir(), "namecast-"));
  const env = { ...process.env, NAMECAST_HOME: home };

  /** @param {string} listen */
  async function launch(listen) {
    const args = ["daemon", "--listen", listen, "--keep", "/", ...flags];
    const child = spawn(binary, args, { env, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    for await (const line of createInterface(child.stdout)) {
      const address = line.match(/ws:\/\/\S+/)?.[0];
      if (address) return { address, kill: () => (child.kill("SIGKILL"), exited) };
    }
    throw new Error("the daemon did not start");
  }

  let { address, kill } = await launch("ws://127.0.0.1:0");
  return {
    address,
    url: address.replace("ws", "http"),
    /** Runs a command on it, and returns the output. @param {string[]} args */
    command: async (...args) => (await run(binary, args, { env })).stdout,
    kill: () => kill(),
    restart: async () => ({ kill } = await launch(address)),
    stop: () => kill().then(() => rmSync(home, { recursive: true })),
  };
}

/**
 * Starts a node that closes with the test.
 * @param {import("node:test").TestContext} t
 * @param {import("namecast").Options} options
 */
export async function startNode(t, options = {}) {
  const node = await start({ log: "error", ...options });
  t.after(() => node.close());
  return node;
}

/**
 * The first item that `matches`.
 * @template T
 * @param {AsyncIterable<T>} items
 * @param {(item: T) => unknown} matches
 */
export async function first(items, matches = () => true) {
  for await (const item of items) {
    if (await matches(item)) return item;
  }
  throw new Error("the loop ended first");
}

/**
 * Waits for a state that has no event.
 * @param {() => unknown} holds
 */
export async function until(holds) {
  const deadline = Date.now() + 40_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`it never came true that ${holds}`);
    await setTimeout(20);
  }
}

/**
 * Checks an error, for `assert.rejects`.
 * @param {import("namecast").ErrorCode} code
 * @param {RegExp} message
 */
export const failure = (code, message) => (/** @type {unknown} */ error) => {
  assert.ok(error instanceof NamecastError && error instanceof Error, String(error));
  assert.equal(error.code, code);
  assert.match(error.message, message);
  return true;
};
