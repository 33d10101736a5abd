import type * as wasm from "../generated/namecast_js.js";
import { string, strings, toBytes, type Value } from "./arguments.js";
import type { Definition } from "./definition.js";
import { type Change, Entry, type RawEntry } from "./entry.js";
import { iterate } from "./iterate.js";
import { wait, type Wait } from "./wait.js";

/** One of the changes that {@link Collection.write} makes together. */
export type Write =
  { type: "put" | "append"; path: string; value: Value } | { type: "remove"; path: string };

/** A write that this node holds: in its database, if it has one. */
export interface Receipt {
  /** Waits, for as long as it takes, until another replica has stored the write. */
  replicated(options?: Wait): Promise<void>;
}

/** This node's replica of a collection. A write that rejects has changed nothing. */
export class Collection {
  /** Its name and rules. */
  readonly definition: Readonly<Definition>;
  /** The hash of its definition, which names it on the network. */
  readonly id: string;
  readonly #inner: wasm.Collection;
  readonly #onClose: () => void;

  /** @internal */
  constructor(inner: wasm.Collection, onClose: () => void) {
    this.definition = inner.definition();
    this.id = inner.id();
    this.#inner = inner;
    this.#onClose = onClose;
  }

  /** Sets this author's value at `path`. */
  put(path: string, value: Value): Promise<Receipt> {
    return this.write([{ type: "put", path, value }]);
  }

  /** Adds a line to this author's log at `path`. Readers get its lines in order, with no gap. */
  append(path: string, value: Value): Promise<Receipt> {
    return this.write([{ type: "append", path, value }]);
  }

  /** Removes the value at `path` from the merged view, whoever wrote it. */
  remove(path: string): Promise<Receipt> {
    return this.write([{ type: "remove", path }]);
  }

  /** Makes all of the writes, or none. */
  async write(writes: Iterable<Write>): Promise<Receipt> {
    const checked = [...writes].map((write) => ({
      type: string(write.type, "a write's type"),
      path: string(write.path, "a path"),
      value: write.type === "remove" ? undefined : toBytes(write.value),
    }));
    return receipt(await this.#inner.write(checked));
  }

  /** The latest value at `path`, from any author. */
  async get(path: string): Promise<Uint8Array | undefined> {
    return this.entry(path)?.bytes();
  }

  /** The same, read as UTF-8. */
  async getText(path: string): Promise<string | undefined> {
    return this.entry(path)?.text();
  }

  /** The entry that wins at `path`. */
  entry(path: string): Entry | undefined {
    const raw = this.#inner.entry(string(path, "a path"));
    return raw && this.#entry(raw);
  }

  /** The entry that wins at each path, in order. */
  merged(): Entry[] {
    return this.#inner.merged().map(this.#entry);
  }

  /** Every author's values and lines, by path. */
  entries(): Entry[] {
    return this.#inner.entries().map(this.#entry);
  }

  /** The lines appended at `path`, in the same order on every replica. */
  log(path: string): Entry[] {
    return this.#inner.log(string(path, "a path")).map(this.#entry);
  }

  /** Replays the {@link entries}, and then reports each change, this node's own too. */
  watch(): AsyncIterableIterator<Change> {
    return iterate(this.#inner.watch(), ({ entry, ...change }) => ({
      ...change,
      entry: entry && this.#entry(entry),
    }));
  }

  /**
   * Waits until the replica has caught up, and says whether with another one. If not, it may be
   * the first, or be offline.
   */
  synced(): Promise<boolean> {
    return this.#inner.synced();
  }

  /** An invite that leads to `addresses`. The owner's lets its bearers write, so keep it secret. */
  async invite(addresses: readonly string[]): Promise<string> {
    return this.#inner.invite(strings(addresses, "the addresses"));
  }

  /** As the owner, lets an author write. */
  async grant(author: string): Promise<Receipt> {
    return receipt(await this.#inner.grant(string(author, "an author")));
  }

  /** As the owner, removes an author, or an invite and all who accepted it, with their entries. */
  async revoke(authorOrInvite: string): Promise<Receipt> {
    return receipt(await this.#inner.revoke(string(authorOrInvite, "an author or an invite")));
  }

  /** The authors that hold the owner's grant. */
  writers(): string[] {
    return this.#inner.writers();
  }

  /** A hash of all that the replica holds. Replicas agree exactly when their roots do. */
  get root(): string {
    return this.#inner.root();
  }

  /** How many {@link entries} there are. */
  get size(): number {
    return this.#inner.size();
  }

  /** Whether the replica is at its quota, and so has stopped fetching. */
  get isFull(): boolean {
    return this.#inner.isFull();
  }

  /** Whether the replica has left out entries that only a newer Namecast can read. */
  get needsNewer(): boolean {
    return this.#inner.needsNewer();
  }

  /** Deletes this node's copy, and closes. Other replicas keep theirs. */
  async forget(): Promise<void> {
    await this.#inner.forget();
    this.close();
  }

  /** Ends its watches. A node with a database goes on keeping the replica in step. */
  close(): void {
    this.#inner.close();
    this.#onClose();
  }

  readonly #entry = (raw: RawEntry) => new Entry(raw, this.#inner);
}

function receipt(inner: wasm.Receipt): Receipt {
  return { replicated: (options) => wait(() => inner.replicated(), options) };
}
