import type { Connection } from "./connection.js";
import { Code, hasCode } from "./error.js";
import type { ClientCall } from "./protocol.js";
import type { Tool } from "./tool.js";

/** Offers tools to the prompt with this key and runs their calls, until the returned function is called. */
export async function serveTools(connection: Connection, key: string, tools: readonly Tool[]): Promise<() => void> {
  const calls = await connection.subscribe("tool.serve", { key, tools: tools.map((tool) => tool.spec) });
  const running = new Map<number, AbortController>();

  async function run({ id, tool: name, args, root }: ClientCall & { type: "run" }): Promise<void> {
    const abort = new AbortController();
    running.set(id, abort);
    const result = await tools.find((tool) => tool.spec.name === name)?.run(args, { repoPath: root, signal: abort.signal });
    running.delete(id);
    // After a break, the same id may be that of a call on the next connection.
    if (!result || abort.signal.aborted) return;
    await connection.call("tool.answer", { id, ...result }).catch((error: unknown) => {
      if (!hasCode(error, Code.Invalid)) throw error;
      return connection.call("tool.answer", { id, text: "Error: the result is over 30 MB.", failed: true });
    });
  }

  async function listen(): Promise<void> {
    try {
      for await (const call of calls) {
        if (call.type === "run") run(call).catch(calls.close);
        else running.get(call.id)?.abort();
      }
    } catch {
      // The connection has broken. The daemon fails the calls, and the prompt's result says so.
    }
    for (const call of running.values()) call.abort();
  }

  void listen();
  return calls.close;
}
