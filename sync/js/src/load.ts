import init, { setErrorClass } from "../generated/namecast_js.js";
import { NamecastError } from "./error.js";

let loading: Promise<void> | undefined;

/** Loads the WebAssembly module, once. After a failure, the next call tries again. */
export function load(source: string | URL | undefined): Promise<void> {
  return (loading ??= init({ module_or_path: source! }).then(
    () => setErrorClass(NamecastError),
    (cause: unknown) => {
      loading = undefined;
      const message = `cannot load the WebAssembly module (${String(cause)}); see the option "wasm"`;
      throw new NamecastError("failed", message, { cause });
    },
  ));
}
