import { checkProperties, optionalString, string, wrongType } from "./arguments.js";

/** A collection's name and rules. Two definitions that differ in anything are two collections. */
export interface Definition {
  name: string;
  /** The author that decides who writes. Without one, anyone may. */
  owner?: string;
  /** Makes each entry expire this many milliseconds after its author was last a member. */
  retention?: number;
  /** Lets any writer remove the entry of an author that has vanished. */
  witnesses?: boolean;
  /** Seals its paths, values and objects, so that only members read them. It needs an owner. */
  private?: boolean;
  /** Lets its owner, or without one anybody, trim its logs. It cannot have a retention then. */
  trimmable?: boolean;
}

export function toDefinition(definition: Definition): Definition {
  const known = ["name", "owner", "retention", "witnesses", "private", "trimmable"];
  checkProperties(definition, "a definition", known);
  const { name, owner, retention, witnesses } = definition;
  if (retention !== undefined && !Number.isSafeInteger(retention)) {
    throw wrongType("a retention", "a whole number of milliseconds", retention);
  }
  return {
    name: string(name, "a name"),
    owner: optionalString(owner, "an owner"),
    retention,
    witnesses: Boolean(witnesses),
    private: Boolean(definition.private),
    trimmable: Boolean(definition.trimmable),
  };
}
