import {
  applyAwarenessUpdate,
  type Awareness,
  encodeAwarenessUpdate,
  removeAwarenessStates,
} from "y-protocols/awareness";

import { NamecastError } from "../error.js";
import type { Topic } from "../topic.js";

type Clients = Record<"added" | "updated" | "removed", number[]>;

/** Makes the local state this member's value, and applies the others', until the topic closes. */
export async function shareAwareness(
  topic: Topic,
  awareness: Awareness,
  origin: object,
  onError: (error: unknown) => void,
): Promise<void> {
  const clientOf = new Map<string, number>();
  let sender: string | undefined;

  function publish() {
    topic.set(encodeAwarenessUpdate(awareness, [awareness.clientID])).catch((error: unknown) => {
      const code = error instanceof NamecastError ? error.code : undefined;
      if (code !== "closed" && code !== "not-a-writer") onError(error);
    });
  }

  function onUpdate({ added, updated, removed }: Clients, from: unknown) {
    for (const client of [...added, ...updated, ...removed]) {
      if (client === awareness.clientID) publish();
      else if (from === origin && sender !== undefined) clientOf.set(sender, client);
    }
  }

  function apply(member: string, update: Uint8Array) {
    sender = member;
    try {
      applyAwarenessUpdate(awareness, update, origin);
    } catch (cause) {
      onError(new NamecastError("invalid", `cannot apply the awareness of ${member}`, { cause }));
    }
    sender = undefined;
  }

  function remove(member: string) {
    const client = clientOf.get(member);
    if (client === undefined) return;
    clientOf.delete(member);
    removeAwarenessStates(awareness, [client], origin);
    // A member that comes back repeats its last state, which must not count as old.
    awareness.meta.delete(client);
  }

  awareness.on("update", onUpdate);
  // A state whose clock is still 0 would be ignored.
  awareness.setLocalState(awareness.getLocalState());
  for await (const event of topic) {
    if (event.type === "update") apply(event.member, event.value);
    if (event.type === "left") remove(event.member);
  }
  awareness.off("update", onUpdate);
  [...clientOf.keys()].forEach(remove);
}
