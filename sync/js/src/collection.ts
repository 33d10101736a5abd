import type * as wasm from "../generated/namecast_js.js";
import {
  checkProperties,
  count,
  optionalString,
  string,
  strings,
  toBytes,
  type Value,
} from "./arguments.js";
import type { Changes, RawEvent, WatchEvent, WatchOptions } from "./changes.js";
import type { Definition } from "./definition.js";
import { type Change, Entry, type RawChange, type RawEntry } from "./entry.js";
import { Handles } from "./handles.js";
import { iterate } from "./iterate.js";
import type { Member, Permission } from "./members.js";
import { type Paths, toPaths } from "./paths.js";
import { Topic, withFirstValue } from "./topic.js";
import { wait, type Wait } from "./wait.js";

const RECHECK_MS = 500;

/** One of the changes that {@link Collection.write} makes together. */
export type Write =
  { type: "put" | "append"; path: string; value: Value } | { type: "remove"; path: string };

/** A write that this node holds: in its database, if it has one. */
export interface Receipt {
  /** Waits, for as long as it takes, until another replica has stored the write. */
  replicated(options?: Wait): Promise<void>;
}

/**
 * This node's replica of a collection. A write that rejects has changed nothing. Reading a private
 * one fails until it is {@link readable}.
 */
export class Collection {
  /** Its name and rules. */
  readonly definition: Readonly<Definition>;
  /** The hash of its definition, which names it on the network. */
  readonly id: string;
  readonly #inner: wasm.Collection;
  readonly #onClose: () => void;
  readonly #topics = new Handles();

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

  /**
   * Removes all but the newest `keep` lines at `path`, on every replica, and says how many went. The
   * collection has to be `trimmable`. If it has an owner, only the owner may.
   */
  async trim(path: string, keep: number): Promise<number> {
    return this.#inner.trim(string(path, "a path"), count(keep, "the number to keep"));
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
    await this.readable();
    return this.entry(path)?.bytes();
  }

  /** The same, read as UTF-8. */
  async getText(path: string): Promise<string | undefined> {
    await this.readable();
    return this.entry(path)?.text();
  }

  /** The entry that wins at `path`. */
  entry(path: string): Entry | undefined {
    const raw = this.#inner.entry(string(path, "a path"));
    return raw && this.#entry(raw);
  }

  /** The entry that wins at each path, in order. */
  merged(paths: Paths = {}): Entry[] {
    return this.#inner.merged(toPaths(paths)).map(this.#entry);
  }

  /** Every author's values and lines, by path. */
  entries(paths: Paths = {}): Entry[] {
    return this.#inner.entries(toPaths(paths)).map(this.#entry);
  }

  /** The lines appended at `path`, in the same order on every replica. */
  log(path: string): Entry[] {
    return this.#inner.log(string(path, "a path")).map(this.#entry);
  }

  /** Replays the {@link entries}, and then reports each change, this node's own too. */
  watch(): AsyncIterableIterator<Change> {
    const watch = this.#inner.watch();
    let readable: Promise<void> | undefined;
    const next = async () => {
      if (!this.definition.private) return watch.next();
      await (readable ??= this.readable());
      return this.#whileReadable(watch.next());
    };
    return iterate({ next, close: () => watch.close() }, this.#change);
  }

  /** A watch that can be resumed, can leave out paths or the past, and says when it has caught up. */
  async changes(options: WatchOptions = {}): Promise<Changes> {
    const paths = toPaths(options, "onlyNew", "cursor");
    const cursor = optionalString(options.cursor ?? undefined, "a cursor");
    const watch = await this.#inner.changes(paths, Boolean(options.onlyNew), cursor);
    const next = () => (this.definition.private ? this.#whileReadable(watch.next()) : watch.next());
    const convert = (event: RawEvent): WatchEvent =>
      event.type === "change" ? { type: "change", ...this.#change(event.change) } : event;
    const events = iterate({ next, close: () => watch.close() }, convert);
    return Object.defineProperty(events, "cursor", { get: () => watch.cursor() }) as Changes;
  }

  /**
   * Waits until the replica has caught up, and says whether with another one. If not, it may be
   * the first, or be offline.
   */
  synced(): Promise<boolean> {
    return this.#inner.synced();
  }

  /** Waits until a private collection's key is here, and fails if catching up brings none. An owner
   * always has it, so use {@link synced} to wait for the entries. */
  readable(): Promise<void> {
    return this.#inner.readable();
  }

  /** Whether this node is shown what is written. */
  get isReadable(): boolean {
    return this.#inner.isReadable();
  }

  /**
   * As a writer of an owned collection, joins a topic in which only its writers are heard. If the
   * collection is private, only its members can read the topic.
   */
  async join(name: string, value?: Value): Promise<Topic> {
    const topic = await this.#inner.join(string(name, "a name"));
    return withFirstValue(this.#topics.keep(Topic, topic), value);
  }

  /** Listens to what the writers of an owned collection publish in a topic. */
  async listenTo(name: string): Promise<Topic> {
    return this.#topics.keep(Topic, await this.#inner.listenTo(string(name, "a name")));
  }

  /** As {@link listenTo}, for every topic that matches. A private collection has no patterns. */
  async subscribe(pattern: string): Promise<Topic> {
    return this.#topics.keep(Topic, await this.#inner.subscribe(string(pattern, "a pattern")));
  }

  /** An invite that leads to `addresses`. The owner's lets its bearers in, so keep it secret. */
  async invite(
    addresses: readonly string[],
    options: { permission?: Permission } = {},
  ): Promise<string> {
    checkProperties(options, "the options", ["permission"]);
    const permission = string(options.permission ?? "write", "a permission");
    return this.#inner.invite(strings(addresses, "the addresses"), permission);
  }

  /** As the owner, lets an author write, or only read a private collection. */
  async grant(author: string, options: { readOnly?: boolean } = {}): Promise<Receipt> {
    checkProperties(options, "the options", ["readOnly"]);
    return receipt(await this.#inner.grant(string(author, "an author"), Boolean(options.readOnly)));
  }

  /**
   * As the owner, removes an author, or an invite and all who accepted it. Their entries go too,
   * unless `keepEntries` keeps those that this replica holds.
   */
  async revoke(authorOrInvite: string, options: { keepEntries?: boolean } = {}): Promise<Receipt> {
    checkProperties(options, "the options", ["keepEntries"]);
    const whom = string(authorOrInvite, "an author or an invite");
    return receipt(await this.#inner.revoke(whom, Boolean(options.keepEntries)));
  }

  /** The owner, and then each author that holds a grant. */
  members(): Member[] {
    return this.#inner.members();
  }

  /** The authors that hold the owner's grant to write. */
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

  /** Ends its watches and topics. A node with a database goes on keeping the replica in step. */
  close(): void {
    this.#inner.close();
    this.#onClose();
  }

  /** Fails once this node is removed, whose user would take the silence for a lack of news. */
  async #whileReadable<T>(pending: Promise<T>): Promise<T> {
    let timer: ReturnType<typeof setInterval> | undefined;
    const removed = new Promise<never>((_, reject) => {
      timer = setInterval(() => void this.readable().catch(reject), RECHECK_MS);
    });
    return Promise.race([pending, removed]).finally(() => clearInterval(timer));
  }

  readonly #entry = (raw: RawEntry) => new Entry(raw, this.#inner);

  readonly #change = ({ entry, ...change }: RawChange): Change => ({
    ...change,
    entry: entry && this.#entry(entry),
  });
}

function receipt(inner: wasm.Receipt): Receipt {
  return { replicated: (options) => wait(() => inner.replicated(), options) };
}
