interface Source<T> {
  /** Gives `undefined` at the end, and at once when it is closed. */
  next(): Promise<T | undefined>;
  close(): void;
}

/** Iterates over what `convert` makes of each item, and skips those that it makes nothing of. */
export function iterate<T, U>(
  source: Source<T>,
  convert: (item: T) => U | undefined,
): AsyncIterableIterator<U> {
  async function* read() {
    for (let item; (item = await source.next()) !== undefined;) {
      const converted = convert(item);
      if (converted !== undefined) yield converted;
    }
    source.close();
  }
  const items = read();
  const finish = items.return.bind(items);
  // A generator would first wait for a pending `next`, which may never end.
  items.return = (value) => {
    source.close();
    return finish(value);
  };
  return items;
}
