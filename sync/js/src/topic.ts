import type * as wasm from "../generated/namecast_js.js";
import { toBytes, toText, type Value } from "./arguments.js";
import { iterate } from "./iterate.js";

interface FromMember {
  /** Names one joining. Two tabs of one author are two members. */
  member: string;
  author: string;
}

/** A member's newer value. */
export interface Update extends FromMember {
  type: "update";
  value: Uint8Array;
  /** The value, read as UTF-8. */
  readonly text: string;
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
 * A place in a topic, which holds each member's latest value. Iterate over it for the other
 * members' events, in one loop at a time. After a `break`, the next loop goes on from there.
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

  /** Sets this member's value, of at most 8,000 bytes. Others may miss one that is soon replaced. */
  async set(value: Value): Promise<void> {
    await this.#inner.set(toBytes(value));
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<TopicEvent> {
    return this.#read((event) => (event.type === "update" ? withText(event) : event));
  }

  /** The values alone, without the other events. */
  updates(): AsyncIterableIterator<Update> {
    return this.#read((event) => (event.type === "update" ? withText(event) : undefined));
  }

  /** Closes once the last value has had time to go out, which takes one to four seconds. */
  async leave(): Promise<void> {
    await this.#inner.leave();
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

function withText(update: Omit<Update, "text">): Update {
  return {
    ...update,
    get text() {
      return toText(update.value);
    },
  };
}
