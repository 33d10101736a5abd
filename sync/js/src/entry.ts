import type * as wasm from "../generated/namecast_js.js";
import { toText } from "./arguments.js";

/** One author's value at a path, or one line of a log. */
export class Entry {
  readonly path: string;
  readonly author: string;
  /** Its Lamport time: above that of every entry that its author had seen. */
  readonly sequence: bigint;
  /** When its author says that it wrote it. That orders nothing, and some entries have none. */
  readonly time: Date | undefined;
  /** Whether it was appended to a log. */
  readonly isLine: boolean;
  /** How many bytes its value has. */
  readonly size: number;
  readonly #value: Uint8Array | wasm.LargeValue;
  readonly #collection: wasm.Collection;

  /** @internal */
  constructor(raw: RawEntry, collection: wasm.Collection) {
    this.path = raw.path;
    this.author = raw.author;
    this.sequence = raw.sequence;
    this.time = raw.time;
    this.isLine = raw.isLine;
    this.size = raw.size;
    this.#value = raw.value;
    this.#collection = collection;
  }

  /** Its value. One over 8,000 bytes is fetched, if it is not here yet. */
  async bytes(): Promise<Uint8Array> {
    return this.#value instanceof Uint8Array ? this.#value : this.#collection.fetch(this.#value);
  }

  /** Its value, read as UTF-8. */
  async text(): Promise<string> {
    return toText(await this.bytes());
  }
}

/** One author's entry at one path has come, changed or gone. */
export interface Change {
  path: string;
  author: string;
  cause: "written" | "removed" | "witnessed" | "expired" | "revoked" | "trimmed";
  /** The new value or line, unless the entry has gone. */
  entry?: Entry;
}

/** @internal */
export type RawEntry = Omit<Entry, "bytes" | "text"> & { value: Uint8Array | wasm.LargeValue };

/** @internal */
export type RawChange = Omit<Change, "entry"> & { entry?: RawEntry };
