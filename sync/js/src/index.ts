/** Serverless pub/sub and sync over named data. Begin with {@link start}. */

export type { Value } from "./arguments.js";
export type { Changes, WatchEvent, WatchOptions } from "./changes.js";
export type { Collection, Receipt, Write } from "./collection.js";
export type { Definition } from "./definition.js";
export type { Change, Entry } from "./entry.js";
export { type ErrorCode, NamecastError } from "./error.js";
export type { Member, Permission } from "./members.js";
export { type NamecastNode, type Options, type Peer, start } from "./node.js";
export type { Paths } from "./paths.js";
export type { CallOptions, Handler, Reply, Request, ServeOptions, Service } from "./service.js";
export type { Topic, TopicEvent, TopicInfo, Update } from "./topic.js";
export type { Wait } from "./wait.js";
