/** Options of a call that waits for as long as it takes. */
export interface Wait {
  /** Ends the wait, such as `AbortSignal.timeout(5000)`. The call rejects with its reason. */
  signal?: AbortSignal;
}

export async function wait<T>(call: () => Promise<T>, { signal }: Wait = {}): Promise<T> {
  signal?.throwIfAborted();
  let abort!: () => void;
  const aborted = new Promise<never>(
    (_, reject) => (abort = () => reject(signal?.reason as Error)),
  );
  signal?.addEventListener("abort", abort);
  try {
    return await Promise.race([call(), aborted]);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
