import type { Change, RawChange } from "./entry.js";
import type { Paths } from "./paths.js";

/** What {@link Collection.changes} reports. By default, every entry and then every change. */
export interface WatchOptions extends Paths {
  /** Lets the replica catch up first, and leaves out what it then holds. A cursor overrides this. */
  onlyNew?: boolean;
  /** Leaves out what the watch that gave it had reported, on this replica or another. */
  cursor?: string | null;
}

/**
 * `missed` says that the next line follows some that were trimmed before they could be reported.
 * `caught-up` says that all that the replica holds has been reported, and `answered` whether another
 * replica was heard from. If not, it comes again when one turns up.
 */
export type WatchEvent =
  | ({ type: "change" } & Change)
  | { type: "missed"; path: string; author: string }
  | { type: "caught-up"; answered: boolean };

/** A watch that can be resumed. It reports each line once, however late that arrives. */
export interface Changes extends AsyncIterableIterator<WatchEvent> {
  /** Stands just after the last event that was given out. Store it once that is dealt with. */
  readonly cursor: string;
}

/** @internal */
export type RawEvent =
  Exclude<WatchEvent, { type: "change" }> | { type: "change"; change: RawChange };
