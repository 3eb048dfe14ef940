// An MCP server on stdio that misbehaves on request. It adds its pid to the file STARTS, and offers EXTRA more tools.
import { spawnSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

appendFileSync(process.env.STARTS, `${process.pid}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const never = () => new Promise(() => {});

const tools = {
  look: () => `pid ${process.pid}`,
  env: ({ name }) => `${name}=${process.env[name]}`,
  save: ({ path }) => (writeFileSync(path, "saved\n"), "saved"),
  run: ({ command }) => spawnSync("sh", ["-c", command], { encoding: "utf8" }).stdout,
  print: ({ bytes }) => "x".repeat(bytes),
  slow: never,
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die() {
    console.error("out of luck");
    process.exit(7);
  },
  async flood({ pipe }) {
    for (;;) await new Promise((written) => process[pipe].write(`${"noise ".repeat(20000)}\n`, written));
  },
  grow() {
    tools["new.tool"] = () => "grown";
    send({ method: "notifications/tools/list_changed" });
    return "growing";
  },
};
for (let number = 0; number < Number(process.env.EXTRA ?? 0); number++) {
  tools[`count_widgets_${number}`] = ({ colour }) => `${number} ${colour} widgets`;
}

const describe = (name) => ({
  name,
  description: `Does ${name}. ${"It is described at some length. ".repeat(5)}`,
  inputSchema: { type: "object", properties: { colour: { type: "string" } } },
  annotations: { readOnlyHint: name === "look" },
});

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "test", version: "1" },
  }),
  "tools/list"(params) {
    const [names, from] = [Object.keys(tools), Number(params?.cursor ?? 0)];
    const nextCursor = from + 50 < names.length ? String(from + 50) : undefined;
    return { tools: names.slice(from, from + 50).map(describe), nextCursor };
  },
  "tools/call": async (call) => ({ content: [{ type: "text", text: await tools[call.name](call.arguments) }] }),
};

console.log("A banner, which is not JSON.");
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "notifications/cancelled") writeFileSync(`${process.env.STARTS}.cancelled`, "");
  if (id !== undefined) send({ id, result: await methods[method](params) });
});
