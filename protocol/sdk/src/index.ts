export { Connection, type ConnectOptions } from "./connection.js";
export { Code, hasCode, isGone, LensError } from "./error.js";
export type { Stream } from "./link.js";
export type * from "./protocol.js";
