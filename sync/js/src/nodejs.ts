// The entry point in Node, which cannot fetch a file, and has no WebSocket before version 22.

import { readFileSync } from "node:fs";
import { WebSocket } from "ws";

import { initSync } from "../generated/namecast_js.js";

(globalThis as { WebSocket?: unknown }).WebSocket ??= WebSocket;
initSync({ module: readFileSync(new URL("../generated/namecast_js_bg.wasm", import.meta.url)) });

export * from "./index.js";
