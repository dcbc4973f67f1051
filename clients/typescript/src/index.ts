export { Memoryhub } from "./client.js";
export type { CallOptions, Job, Options } from "./client.js";
export { ApiError, JobFailed, MemoryhubError, Unreachable } from "./errors.js";
export type { components, paths } from "./schema.js";
export type { Body, Item, Query, Reply } from "./shapes.js";
