/** What a member may do. A blind one keeps and serves a private collection, with no key to it. */
export type Permission = "write" | "read" | "blind";

/** A collection's owner, or an author that holds its grant. */
export interface Member {
  author: string;
  permission: Permission;
}
