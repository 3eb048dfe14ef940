export { Connection, type ConnectOptions } from "./connection.js";
export { Code, hasCode, isGone, LensError } from "./error.js";
export { Lens } from "./lens.js";
export type { Stream } from "./link.js";
export type * from "./protocol.js";
export type { Options, Result, Run } from "./run.js";
export { defineTool, type Tool, type ToolContext, type ToolDefinition } from "./tool.js";
