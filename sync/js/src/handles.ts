/** What is open must go on running, even if the program keeps no reference to it. */
export class Handles {
  readonly #open = new Set<object>();

  /** Wraps `inner`, and keeps the result until it says that it is closed. */
  keep<I, T extends object>(Handle: new (inner: I, onClose: () => void) => T, inner: I): T {
    const handle: T = new Handle(inner, () => this.#open.delete(handle));
    this.#open.add(handle);
    return handle;
  }
}
