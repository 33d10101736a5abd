// Relays, desktop bots and static hosts, on loopback. Each ends with its test.

import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** @import { TestContext } from "node:test" */
/** @import { AddressInfo } from "node:net" */

export const { PETRI_WEB = "", NAMECAST = "", PETRI = "" } = process.env;

/**
 * A daemon that serves the page.
 * @param {TestContext} t
 * @param {string[]} options
 */
export async function relay(t, ...options) {
  const home = await mkdtemp(join(tmpdir(), "petri-relay-"));
  const start = async (/** @type {string} */ address) => {
    const flags = ["--home", home, "--listen", address, "--web", PETRI_WEB, ...options];
    const daemon = run(t, NAMECAST, ["daemon", ...flags]);
    return { daemon, address: await find(daemon.stdout, /ws:\/\/[\d.:]+/) };
  };
  let { daemon, address } = await start("ws://127.0.0.1:0");
  t.after(() => rm(home, { recursive: true }));
  return {
    address,
    url: address.replace("ws", "http") + "/",
    async kill() {
      daemon.kill("SIGKILL");
      await once(daemon, "exit");
    },
    async restart() {
      ({ daemon, address } = await start(address));
    },
  };
}

/**
 * A headless desktop game with one bot.
 * @param {TestContext} t
 * @param {string[]} options
 */
export async function desktop(t, ...options) {
  const game = run(t, PETRI, ["--headless", "--json", ...options]);
  return {
    link: await find(game.stderr, /http:\S+#petri:\S+/),
    /** @returns {Promise<Record<string, number>>} */
    async report() {
      game.kill("SIGTERM");
      return JSON.parse(await text(game.stdout));
    },
  };
}

/**
 * A host that knows nothing of Petri, with the bundle in a subfolder.
 * @param {TestContext} t
 */
export async function staticHost(t) {
  /** @type {Record<string, string>} */
  const types = { "": "text/html", ".js": "text/javascript", ".css": "text/css" };
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://host").pathname.slice("/petri/".length);
    const body = await readFile(join(PETRI_WEB, path || "index.html")).catch(() => undefined);
    const type = types[extname(path)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "Content-Type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;
  return { origin, url: `${origin}/petri/` };
}

/**
 * @param {TestContext} t
 * @param {string} command
 * @param {string[]} options
 */
function run(t, command, options) {
  const child = spawn(command, options);
  t.after(() => child.kill("SIGKILL"));
  return child;
}

/**
 * The first match in a stream's lines.
 * @param {NodeJS.ReadableStream} input
 * @param {RegExp} pattern
 */
async function find(input, pattern) {
  for await (const [line] of on(createInterface({ input }), "line", { close: ["close"] })) {
    const match = pattern.exec(line);
    if (match) return match[0];
  }
  throw new Error(`the process ended without printing ${pattern}`);
}
