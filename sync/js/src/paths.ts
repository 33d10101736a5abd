import { checkProperties, optionalString } from "./arguments.js";

/** Some of a collection's paths, in the order of their UTF-8 bytes. By default, all. */
export interface Paths {
  /** Only those that start with this. */
  prefix?: string;
  /** None before this one. */
  start?: string;
  /** Only those before this one. */
  end?: string;
}

/** `others` are the properties that `paths` may have besides. */
export function toPaths(paths: Paths, ...others: string[]): Paths {
  checkProperties(paths, "the options", ["prefix", "start", "end", ...others]);
  return {
    prefix: optionalString(paths.prefix, "a prefix"),
    start: optionalString(paths.start, "a start"),
    end: optionalString(paths.end, "an end"),
  };
}
