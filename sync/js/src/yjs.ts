/** Keeps a Yjs document in a collection, and its awareness in a topic. */

import { Awareness } from "y-protocols/awareness";
import type * as Y from "yjs";

import type { Collection } from "./collection.js";
import type { Definition } from "./definition.js";
import type { NamecastNode } from "./node.js";
import type { Topic } from "./topic.js";
import { shareAwareness } from "./yjs/awareness.js";
import { Reader } from "./yjs/reader.js";
import { Writer } from "./yjs/writer.js";

export interface ProviderOptions {
  /** The awareness to share. By default the provider makes one. */
  awareness?: Awareness;
  /** Hears of updates that could not be saved or read. By default they go to the console. */
  onError?: (error: unknown) => void;
}

/** Ties one document to one collection. It is the origin of the transactions that it applies. */
export class NamecastProvider {
  readonly doc: Y.Doc;
  /** Each editor's cursor and name, for an editor's Yjs binding. */
  readonly awareness: Awareness;
  /** Where the updates are kept. Use it for invites and grants, and write nothing else to it. */
  readonly collection: Collection;
  readonly #reader: Reader;
  readonly #writer: Writer;
  readonly #topic: Topic;
  #destroying?: Promise<void>;

  /**
   * Returns once `doc` has the updates that this node holds, without waiting for the network.
   * Whatever else `doc` already has is published.
   */
  static async open(
    node: NamecastNode,
    definition: string | Definition,
    doc: Y.Doc,
    options: ProviderOptions = {},
  ): Promise<NamecastProvider> {
    const collection = await node.collection(definition);
    try {
      await collection.readable();
      const topic = await awarenessTopic(node, collection);
      const provider = new NamecastProvider(collection, topic, doc, options);
      provider.#writer.add(await provider.#reader.start());
      return provider;
    } catch (error) {
      collection.close();
      throw error;
    }
  }

  private constructor(collection: Collection, topic: Topic, doc: Y.Doc, options: ProviderOptions) {
    const { awareness = new Awareness(doc), onError = console.error } = options;
    this.doc = doc;
    this.awareness = awareness;
    this.collection = collection;
    this.#reader = new Reader(collection, doc, this, onError);
    this.#writer = new Writer(collection, onError);
    this.#topic = topic;
    shareAwareness(topic, awareness, this, onError)
      // Its timer would keep a process alive.
      .finally(() => options.awareness ?? awareness.destroy())
      .catch(onError);
    doc.on("update", this.#onUpdate);
    doc.on("destroy", this.#onDestroy);
  }

  /** Waits until the document has caught up, and says whether with another replica. */
  async synced(): Promise<boolean> {
    const answered = await this.collection.synced();
    await this.#reader.catchUp();
    return answered;
  }

  /** Waits until every edit so far is in the collection, and so in the database if there is one. */
  async saved(): Promise<void> {
    await this.#writer.flush();
  }

  /** Waits, for as long as it takes, until another replica has every edit made here. */
  async replicated(options?: { signal?: AbortSignal }): Promise<void> {
    await this.#writer.replicated(options);
  }

  /** Saves the last edits, and lets go of the document, the collection and the topic. */
  destroy(): Promise<void> {
    this.doc.off("update", this.#onUpdate);
    this.doc.off("destroy", this.#onDestroy);
    this.#reader.stop();
    this.#topic.close();
    return (this.#destroying ??= this.#writer.close().finally(() => this.collection.close()));
  }

  readonly #onUpdate = (update: Uint8Array, origin: unknown) => {
    if (origin !== this) this.#writer.add([update]);
  };

  // The writer has reported any failure.
  readonly #onDestroy = () => void this.destroy().catch(() => {});
}

/** Awareness is as private as its document. A reader sees the others', and shows none. */
function awarenessTopic(node: NamecastNode, collection: Collection): Promise<Topic> {
  if (!collection.definition.private) return node.join(`yjs/${collection.id}`);
  const own = collection.members().find(({ author }) => author === node.author);
  return own?.permission === "read" ? collection.listenTo("yjs") : collection.join("yjs");
}
