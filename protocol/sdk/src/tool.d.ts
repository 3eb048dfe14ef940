export interface ToolContext {
  /** The workspace's root, on the daemon's machine. */
  repoPath: string;
  /** Aborts when the turn no longer waits for this call. */
  signal: AbortSignal;
}

export interface ToolDefinition<Input> {
  /** 1 to 64 letters, digits, `_` or `-`. It replaces any tool of the same name. */
  name: string;
  /** What the model is told of the tool. */
  description: string;
  /** A JSON Schema for `execute`'s input. Without one, the model sends a single string. */
  parameters?: { type: "object"; [keyword: string]: unknown };
  /** Runs without an approval, but in ask mode. */
  safe?: boolean;
  /** For a tool with no `parameters`: turns the string into `execute`'s input. */
  parseInput?(body: string): Input;
  /** Returns a string, `{ kind: "text" | "error", value }`, or anything else as JSON. A throw is an error. */
  execute(input: Input, context: ToolContext): unknown;
}

export interface Tool {
  readonly spec: { name: string; description: string; parameters: object; safe: boolean };
  /** Never rejects: a failure is a result that the model reads. */
  run(args: unknown, context: ToolContext): Promise<{ text: string; failed: boolean }>;
}

/** Makes a tool that runs in this process. */
export function defineTool<Input = string>(definition: ToolDefinition<Input>): Tool;
