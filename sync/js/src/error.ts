/** The kinds of failure. Later versions may add some. */
export type ErrorCode =
  | "invalid"
  | "too-large"
  | "not-a-writer"
  | "not-the-owner"
  | "private"
  | "full"
  | "unreachable"
  | "no-server"
  | "not-allowed"
  | "busy"
  | "timeout"
  | "server-failed"
  | "server-lost"
  | "storage"
  | "storage-full"
  | "needs-newer"
  | "closed"
  | "failed";

/** Why a call failed. An argument of the wrong type is a `TypeError` instead. */
export class NamecastError extends Error {
  override readonly name = "NamecastError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}
