import type * as wasm from "../generated/namecast_js.js";
import { toBytes, type Value, withText } from "./arguments.js";
import type { Wait } from "./wait.js";

interface Message {
  value: Uint8Array;
  /** The value, read as UTF-8. */
  readonly text: string;
}

/** What a caller sent. */
export interface Request extends Message {
  /** The author that signed it. */
  caller: string;
}

/** What a server answered. */
export interface Reply extends Message {
  /** The author that signed it. */
  server: string;
}

/** Gives the reply, or nothing for an empty one. If it throws, the caller is told the message. */
export type Handler = (request: Request) => Value | void | Promise<Value | void>;

/** How to serve. By default, anyone may call. */
export interface ServeOptions {
  /** Refuses any request that none of these authors signed. */
  allow?: readonly string[];
}

/** How to make a call. By default any server will do, and it may take 10 s. */
export interface CallOptions extends Wait {
  /** How many milliseconds the whole call may take. */
  timeout?: number;
  /** Asks only servers that sign as one of these authors, and takes no other's reply. */
  from?: readonly string[];
}

/** Answers the requests for one name, several at a time, until it is closed. */
export class Service {
  readonly #inner: wasm.Service;

  /** @internal */
  constructor(inner: wasm.Service, handler: Handler) {
    this.#inner = inner;
    void this.#run(handler);
  }

  /** Takes no more requests. Those that are being handled are still answered. */
  close(): void {
    this.#inner.close();
  }

  async #run(handler: Handler): Promise<void> {
    for (let request; (request = await this.#inner.next());) void answer(request, handler);
  }
}

async function answer(request: wasm.Request, handler: Handler): Promise<void> {
  let reply;
  try {
    const value = await handler(withText({ caller: request.caller(), value: request.value() }));
    reply = toBytes(value ?? "", "a reply");
  } catch (error) {
    return request.fail(String(error instanceof Error ? error.message : error));
  }
  request.reply(reply);
}
