import * as Y from "yjs";

import type { Collection, Receipt } from "../collection.js";
import { NamecastError } from "../error.js";
import type { Wait } from "../wait.js";

/** An entry this small still travels inside its advert, and so arrives in one trip. */
const ENTRY_BYTES = 600;

const RETRY_MS = 2000;

/**
 * Writes a document's updates, in order. An entry costs a signature check on every replica, so
 * updates are merged into the latest one until it is full. No other writer uses its paths.
 */
export class Writer {
  readonly #collection: Collection;
  readonly #onError: (error: unknown) => void;
  readonly #prefix = crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36);
  readonly #unsaved: Uint8Array[] = [];
  /** The last write at each path that no other replica is known to have. */
  readonly #receipts = new Map<number, Receipt>();
  #latest?: { number: number; value: Uint8Array };
  #saving: Promise<unknown> = Promise.resolve();
  #retry?: ReturnType<typeof setTimeout>;
  #isClosed = false;

  constructor(collection: Collection, onError: (error: unknown) => void) {
    this.#collection = collection;
    this.#onError = onError;
  }

  add(updates: Uint8Array[]): void {
    this.#unsaved.push(...updates);
    // A failure is reported, and the updates wait for the next attempt.
    this.flush().catch(() => {});
  }

  flush(): Promise<void> {
    const saved = this.#saving.then(() => this.#save());
    this.#saving = saved.catch(() => {});
    return saved;
  }

  async replicated(options?: Wait): Promise<void> {
    await this.flush();
    const confirm = async ([number, receipt]: [number, Receipt]) => {
      await receipt.replicated(options);
      if (this.#receipts.get(number) === receipt) this.#receipts.delete(number);
    };
    await Promise.all([...this.#receipts].map(confirm));
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.flush();
  }

  async #save(): Promise<void> {
    clearTimeout(this.#retry);
    const count = this.#unsaved.length;
    if (count === 0) return;
    const entry = this.#withUpdate(Y.mergeUpdates(this.#unsaved));
    try {
      const path = `${this.#prefix}/${entry.number}`;
      this.#receipts.set(entry.number, await this.#collection.put(path, entry.value));
    } catch (error) {
      if (!this.#isClosed && mayPass(error)) this.#retry = setTimeout(() => this.add([]), RETRY_MS);
      this.#onError(error);
      throw error;
    }
    this.#latest = entry;
    this.#unsaved.splice(0, count);
  }

  #withUpdate(update: Uint8Array): { number: number; value: Uint8Array } {
    const latest = this.#latest;
    if (!latest) return { number: 0, value: update };
    return latest.value.length + update.length <= ENTRY_BYTES
      ? { number: latest.number, value: Y.mergeUpdates([latest.value, update]) }
      : { number: latest.number + 1, value: update };
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof NamecastError && error.code === "storage-full";
}
