import type * as wasm from "../generated/namecast_js.js";
import { toBytes, type Value, withText } from "./arguments.js";
import { iterate } from "./iterate.js";

interface FromMember {
  /** Names one joining. Two tabs of one author are two members. */
  member: string;
  author: string;
}

/** A member's newer value. */
export interface Update extends FromMember {
  type: "update";
  /** The topic that it came from. */
  topic: string;
  value: Uint8Array;
  /** The value, read as UTF-8. */
  readonly text: string;
  /** How many of the member's values were passed over since the last that was given. */
  skipped: number;
  /** Whether it comes from a relay that keeps the topic's last value, and not from a member. */
  retained: boolean;
}

/** A topic that has a member, or a retained value. */
export interface TopicInfo {
  name: string;
  /** How many members it has. Listeners are unseen. */
  members: number;
  /** Whether a relay keeps its last value. */
  retained: boolean;
}

/**
 * What happens in a topic. `synced` says that everyone who was there at the start has been
 * reported, and `answered` whether any other node was heard from.
 */
export type TopicEvent =
  | ({ type: "joined" } & FromMember)
  | Update
  | ({ type: "left" } & FromMember)
  | { type: "synced"; answered: boolean };

/** @internal */
export type RawEvent = Exclude<TopicEvent, Update> | Omit<Update, "text">;

/**
 * A place in a topic, which holds each member's latest value, or in all that match a pattern.
 * Iterate over it for the other members' events, in one loop at a time. After a `break`, the next
 * loop goes on from there.
 */
export class Topic implements AsyncIterable<TopicEvent> {
  readonly #inner: wasm.Topic;
  readonly #onClose: () => void;
  #reader?: wasm.TopicReader;

  /** @internal */
  constructor(inner: wasm.Topic, onClose: () => void) {
    this.#inner = inner;
    this.#onClose = onClose;
  }

  /** Sets this member's value, of at most 32 MiB. Others may miss one that is soon replaced. */
  set(value: Value): Promise<void> {
    return new Promise((resolve) => resolve(this.#inner.set(toBytes(value))));
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<TopicEvent> {
    return this.#read((event) => (event.type === "update" ? withText(event) : event));
  }

  /** The values alone, without the other events. */
  updates(): AsyncIterableIterator<Update> {
    return this.#read((event) => (event.type === "update" ? withText(event) : undefined));
  }

  /**
   * Closes once the last value has had time to go out. That takes one to four seconds, and longer
   * while others are fetching a large one.
   */
  async leave(): Promise<void> {
    await this.#inner.flush();
    this.close();
  }

  /** Leaves at once, and ends its loop. */
  close(): void {
    this.#inner.close();
    this.#onClose();
  }

  #read<T>(convert: (event: RawEvent) => T | undefined): AsyncIterableIterator<T> {
    if (this.#reader) throw new TypeError("a topic has one loop at a time; join again for another");
    const reader = (this.#reader = this.#inner.reader());
    const close = () => {
      reader.close();
      if (this.#reader === reader) this.#reader = undefined;
    };
    return iterate({ next: () => reader.next(), close }, convert);
  }
}

/** @internal A topic that refuses its first value is left again. */
export async function withFirstValue(topic: Topic, value: Value | undefined): Promise<Topic> {
  try {
    if (value !== undefined) await topic.set(value);
  } catch (error) {
    topic.close();
    throw error;
  }
  return topic;
}
