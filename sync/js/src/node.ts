import * as wasm from "../generated/namecast_js.js";
import {
  checkProperties,
  count,
  optionalString,
  string,
  strings,
  toBytes,
  type Value,
  withText,
  wrongType,
} from "./arguments.js";
import { Collection } from "./collection.js";
import { type Definition, toDefinition } from "./definition.js";
import { NamecastError } from "./error.js";
import { Handles } from "./handles.js";
import { load } from "./load.js";
import {
  type CallOptions,
  type Handler,
  type Reply,
  type ServeOptions,
  Service,
} from "./service.js";
import { Topic, type TopicInfo, withFirstValue } from "./topic.js";
import { wait, type Wait } from "./wait.js";

/** How a node is to run. By default it dials nobody, and keeps everything in memory. */
export interface Options {
  /** `ws://` or `wss://` addresses to dial, and to dial again whenever a link is down. */
  peers?: readonly string[];
  /** Keeps the author's key, collections and objects in IndexedDB, under this name. */
  database?: string;
  /** Signs with this 32-byte key, and not with the database's or a new one. */
  secret?: Uint8Array;
  /** The prefix under which every name lives, `/nc` by default. */
  root?: string;
  /** How much every node of this page or process writes to the console, `warn` by default. */
  log?: "off" | "error" | "warn" | "info" | "debug" | "trace";
  /** Where a browser finds `namecast/namecast.wasm`, if a bundler has not seen to that. */
  wasm?: string | URL;
}

/** An address that a node dials. */
export interface Peer {
  address: string;
  /** A failed one is still being tried. */
  state: "connecting" | "connected" | "failed";
  /** What went wrong last. */
  reason?: string;
}

/** A node runs until it is closed, even if the program keeps no reference to it. */
const running = new Set<NamecastNode>();

/** Starts a node, which runs until it is closed. This does not wait for any peer. */
export async function start(options: Options = {}): Promise<NamecastNode> {
  checkProperties(options, "the options", ["peers", "database", "secret", "root", "log", "wasm"]);
  const peers = strings(options.peers ?? [], "the peers");
  const database = optionalString(options.database, "the database");
  const secret = options.secret === undefined ? undefined : toBytes(options.secret, "a secret");
  const root = optionalString(options.root, "the root");
  if (database !== undefined && typeof indexedDB === "undefined") {
    const message =
      'there is no IndexedDB here; leave out "database", and let a daemon keep the data';
    throw new NamecastError("storage", message);
  }
  await load(options.wasm);
  if (options.log !== undefined) wasm.setLogLevel(string(options.log, "the log level"));
  return new NamecastNode(await wasm.Node.start(peers, database, secret, root));
}

/** One participant in a network. It signs what it publishes, and verifies what it receives. */
export class NamecastNode {
  /** The public key that signs what it publishes. */
  readonly author: string;
  /** The public key that names it on links. */
  readonly key: string;
  readonly #inner: wasm.Node;
  readonly #handles = new Handles();
  readonly #disconnected = new Set<string>();
  #closing?: Promise<void>;

  /** @internal */
  constructor(inner: wasm.Node) {
    this.author = inner.author();
    this.key = inner.key();
    this.#inner = inner;
    running.add(this);
  }

  /** The author's secret key, for the option `secret` of a later run or another device. */
  exportSecret(): Uint8Array {
    return this.#inner.secret();
  }

  /** Joins a topic as a member, with `value` as its first. */
  async join(name: string, value?: Value): Promise<Topic> {
    const topic = await this.#inner.join(string(name, "a name"));
    return withFirstValue(this.#handles.keep(Topic, topic), value);
  }

  /** Listens to a topic, unseen by its members and with no value to set. */
  async listenTo(name: string): Promise<Topic> {
    return this.#handles.keep(Topic, await this.#inner.listenTo(string(name, "a name")));
  }

  /** Listens to every topic that matches, now or later. `*` is one step, and `**` any number. */
  async subscribe(pattern: string): Promise<Topic> {
    return this.#handles.keep(Topic, await this.#inner.subscribe(string(pattern, "a pattern")));
  }

  /** The topics that match and have a member or a retained value, by name. */
  async topics(pattern = "**"): Promise<TopicInfo[]> {
    return this.#inner.topics(string(pattern, "a pattern"));
  }

  /**
   * Leaves `value` with the relays that keep a prefix of `topic`, for its listeners, present and
   * future. It fails if none has stored it after 10 s.
   */
  async retain(topic: string, value: Value): Promise<void> {
    await this.#inner.retain(string(topic, "a name"), toBytes(value));
  }

  /** Answers the requests for `name`, and signs the replies as this node's author. */
  serve(name: string, handler: Handler, options: ServeOptions = {}): Service {
    checkProperties(options, "the options", ["allow"]);
    if (typeof handler !== "function") throw wrongType("a handler", "a function", handler);
    const allow = options.allow === undefined ? undefined : strings(options.allow, "the callers");
    return new Service(this.#inner.serve(string(name, "a name"), allow), handler);
  }

  /** Sends `value` to the nearest server of `name`. The request runs at most once. */
  async call(name: string, value: Value = "", options: CallOptions = {}): Promise<Reply> {
    checkProperties(options, "the options", ["timeout", "from", "signal"]);
    const timeout = options.timeout === undefined ? undefined : count(options.timeout, "a timeout");
    const from = options.from === undefined ? undefined : strings(options.from, "the servers");
    const call = () => this.#inner.call(string(name, "a name"), toBytes(value), timeout, from);
    return withText(await wait(call, options));
  }

  /**
   * Joins a collection, without waiting for the network. A bare name means the one of that name
   * among {@link collections}, or else the public one that anyone may write to.
   */
  async collection(definition: string | Definition): Promise<Collection> {
    const exact = typeof definition === "string" ? this.#called(definition) : definition;
    return this.#handles.keep(Collection, await this.#inner.collection(toDefinition(exact)));
  }

  /** Joins the collection of an invite, dials its addresses, and takes up its grant. */
  async accept(invite: string): Promise<Collection> {
    return this.#handles.keep(Collection, await this.#inner.accept(string(invite, "an invite")));
  }

  /** The collections that are open, or in the database. */
  collections(): Definition[] {
    return this.#inner.collections();
  }

  /** Stores an object, serves it until it is removed, and returns its name. */
  async putObject(value: Value): Promise<string> {
    return this.#inner.putObject(toBytes(value));
  }

  /** Fetches an object, and checks it against its name. This fails after 10 s without progress. */
  async getObject(name: string): Promise<Uint8Array> {
    return this.#inner.getObject(string(name, "an object's name"));
  }

  /** Undoes {@link putObject}. */
  async removeObject(name: string): Promise<void> {
    await this.#inner.removeObject(string(name, "an object's name"));
  }

  /** The addresses that it dials, and how each is doing. */
  peers(): Peer[] {
    return this.#inner.peers();
  }

  /** Waits until it has a link. */
  connected(options?: Wait): Promise<void> {
    return wait(async () => {
      for (;;) {
        await this.#inner.connected();
        // The list hears of a link a moment later.
        if (this.peers().some((peer) => peer.state === "connected")) return;
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    }, options);
  }

  /** Dials `address` from now on, or without one, all that were disconnected. */
  connect(address?: string): void {
    for (const each of address === undefined ? [...this.#disconnected] : [address]) {
      this.#inner.addPeer(string(each, "an address"));
      this.#disconnected.delete(each);
    }
  }

  /** Stops dialling `address`, or without one, every peer. Collections go on working offline. */
  disconnect(address?: string): void {
    for (const each of address === undefined ? this.peers().map((it) => it.address) : [address]) {
      if (this.#inner.removePeer(string(each, "an address"))) this.#disconnected.add(each);
    }
  }

  /** Leaves its topics, ends every loop and wait, and closes its database and links. */
  close(): Promise<void> {
    running.delete(this);
    return (this.#closing ??= this.#inner.close());
  }

  #called(name: string): Definition {
    const [found = { name }, ...others] = this.collections().filter((it) => it.name === name);
    if (others.length === 0) return found;
    const message = `several collections here are called "${name}"; pass one of node.collections()`;
    throw new NamecastError("invalid", message);
  }
}
