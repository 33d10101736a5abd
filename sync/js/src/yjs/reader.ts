import * as Y from "yjs";

import type { Collection } from "../collection.js";
import type { Entry } from "../entry.js";
import { NamecastError } from "../error.js";

/** A larger value is an object, whose holder may be offline. */
const INLINE_BYTES = 8000;

/** How long opening waits for objects. Those in the database take far less. */
const LOCAL_READ_MS = 1000;

/** The most objects that are fetched at once. */
const MAX_FETCHES = 8;

/** Applies each entry of a collection to a document. Yjs takes them in any order, and twice. */
export class Reader {
  readonly #collection: Collection;
  readonly #doc: Y.Doc;
  readonly #origin: object;
  readonly #onError: (error: unknown) => void;
  /** The first attempt at the newest entry of each author at each path. */
  readonly #seen = new Map<string, { sequence: bigint; attempt: Promise<void> }>();
  /** Each is the last of a chain of fetches. */
  readonly #fetches = Array<Promise<unknown>>(MAX_FETCHES).fill(Promise.resolve());
  #changes?: AsyncIterableIterator<{ entry?: Entry }>;
  /** While it opens, the collection's state without the document's. */
  #stored?: Y.Doc;
  #isStopped = false;

  constructor(collection: Collection, doc: Y.Doc, origin: object, onError: (e: unknown) => void) {
    this.#collection = collection;
    this.#doc = doc;
    this.#origin = origin;
    this.#onError = onError;
  }

  /** Applies what is here, and returns the updates that the document has and the collection lacks. */
  async start(): Promise<Uint8Array[]> {
    const isNew = this.#doc.store.clients.size === 0;
    const before = Y.encodeStateAsUpdate(this.#doc);
    const stored = (this.#stored = isNew ? undefined : new Y.Doc());
    this.#follow().catch(this.#onError);
    let timer;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, LOCAL_READ_MS)));
    await Promise.race([this.catchUp(), late]);
    clearTimeout(timer);

    const missing: Uint8Array[] = [];
    this.#stored = undefined;
    if (stored) {
      stored.on("update", (update: Uint8Array) => missing.push(update));
      Y.applyUpdate(stored, before);
    }
    return missing;
  }

  /** Waits until each of the replica's entries has been applied, or tried once. */
  async catchUp(): Promise<void> {
    await Promise.all(this.#collection.entries().map((entry) => this.#read(entry)));
  }

  stop(): void {
    this.#isStopped = true;
    void this.#changes?.return?.();
  }

  async #follow(): Promise<void> {
    this.#changes = this.#collection.watch();
    for await (const { entry } of this.#changes) {
      if (entry) void this.#read(entry);
    }
  }

  #read(entry: Entry): Promise<void> {
    const place = `${entry.author}/${entry.path}`;
    let seen = this.#seen.get(place);
    if (seen?.sequence !== entry.sequence) {
      seen = { sequence: entry.sequence, attempt: this.#attempt(entry) };
      this.#seen.set(place, seen);
    }
    return seen.attempt;
  }

  async #attempt(entry: Entry): Promise<void> {
    try {
      const update = await (entry.size > INLINE_BYTES ? this.#fetch(entry) : entry.bytes());
      if (this.#isStopped) return;
      Y.applyUpdate(this.#doc, update, this.#origin);
      if (this.#stored) Y.applyUpdate(this.#stored, update);
    } catch (cause) {
      const code = cause instanceof NamecastError ? cause.code : undefined;
      if (this.#isStopped || code === "closed") return;
      // Each attempt takes ten seconds to fail, so the next needs no pause.
      if (code === "unreachable") return void this.#attempt(entry);
      const message = `cannot apply the entry at "${entry.path}" by ${entry.author}`;
      this.#onError(new NamecastError(code ?? "invalid", message, { cause }));
    }
  }

  #fetch(entry: Entry): Promise<Uint8Array> {
    const fetched = this.#fetches.shift()!.then(() => entry.bytes());
    this.#fetches.push(fetched.catch(() => {}));
    return fetched;
  }
}
