// WebAssembly takes whatever it is given, so types are checked here.

/** Bytes, or text to be sent as UTF-8. */
export type Value = string | ArrayBuffer | ArrayBufferView;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function toBytes(value: Value, what = "a value"): Uint8Array {
  if (typeof value === "string") return encoder.encode(value);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  throw wrongType(what, "a string or bytes", value);
}

export function toText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** Adds the property `text`, which reads `value` as UTF-8 when it is asked for. */
export function withText<T extends { value: Uint8Array }>(
  holder: T,
): T & { readonly text: string } {
  return {
    ...holder,
    get text() {
      return toText(holder.value);
    },
  };
}

export function string(value: unknown, what: string): string {
  if (typeof value !== "string") throw wrongType(what, "a string", value);
  return value;
}

export function optionalString(value: unknown, what: string): string | undefined {
  return value === undefined ? undefined : string(value, what);
}

export function count(value: unknown, what: string): number {
  if (typeof value !== "number") throw wrongType(what, "a number", value);
  if (!Number.isSafeInteger(value) || value < 0) {
    throw new TypeError(`${what} must be a whole number from 0 up, not ${value}`);
  }
  return value;
}

export function strings(values: unknown, what: string): string[] {
  if (!Array.isArray(values)) throw wrongType(what, "an array of strings", values);
  return values.map((value) => string(value, `each of ${what}`));
}

/** Refuses unknown properties, since a mistyped one would quietly lose data or privacy. */
export function checkProperties(object: unknown, what: string, known: readonly string[]): void {
  if (typeof object !== "object" || object === null) throw wrongType(what, "an object", object);
  const unknown = Object.keys(object).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`${what} can have ${known.join(", ")}, but not "${unknown}"`);
  }
}

export function wrongType(what: string, expected: string, value: unknown): TypeError {
  return new TypeError(
    `${what} must be ${expected}, not ${value === null ? "null" : typeof value}`,
  );
}
