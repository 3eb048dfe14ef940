// Runs one add-on as an MCP server. The `lens` binary embeds this folder.
//
//   node main.js FILE      with requests on descriptor 3 and answers on 4, so that FILE may use its stdio freely

import { Socket } from "node:net";
import { createInterface } from "node:readline";

import { loadTools } from "./load.js";

const [requests, answers] = [new Socket({ fd: 3, writable: false }), new Socket({ fd: 4, readable: false })];
const repoPath = process.cwd();
/** By the id of its request. */
const running = new Map();
let tools;

const describe = ({ spec: { name, description, parameters, safe } }) => ({
  name,
  description,
  inputSchema: parameters,
  annotations: { readOnlyHint: safe },
});

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "addon", version: "1" },
  }),
  "tools/list": async () => ({ tools: (await (tools ??= loadTools(process.argv[2]))).map(describe) }),
  async "tools/call"({ name, arguments: args }, signal) {
    const tool = (await tools).find(({ spec }) => spec.name === name);
    if (!tool) throw new Error("it no longer defines that tool");
    const { text, failed } = await tool.run(args, { repoPath, signal });
    // The daemon marks a failure itself.
    return { content: [{ type: "text", text: failed ? text.replace("Error: ", "") : text }], isError: failed };
  },
};

async function handle({ id, method, params }) {
  if (method === "notifications/cancelled") running.get(params.requestId)?.abort();
  if (id === undefined) return;
  const [abort, answer] = [new AbortController(), { jsonrpc: "2.0", id }];
  running.set(id, abort);
  try {
    answer.result = await methods[method](params, abort.signal);
  } catch ({ message }) {
    answer.error = { code: -32603, message };
  }
  running.delete(id);
  // Half of a surrogate pair is not valid in the JSON that the daemon reads.
  const line = JSON.stringify(answer, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  if (!abort.signal.aborted) answers.write(`${line}\n`);
}

createInterface(requests)
  .on("line", (line) => void handle(JSON.parse(line)))
  .on("close", () => process.exit());
