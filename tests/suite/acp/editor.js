// An editor, on the official SDK, which checks every message against ACP's schema. A test gives it orders on stdin,
// `[method, params]` or `["answer", outcome]`, and reads on stdout all that the agent says.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";

import { client, ndJsonStream } from "@agentclientprotocol/sdk";

const print = (value) => console.log(JSON.stringify(value));
// Handlers run a little after their message arrives, and the updates that came earlier have to be printed first.
const printLater = (value) => setImmediate(print, value);
const [program, ...args] = process.argv.slice(2);
const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const questions = [];

const connection = client({ name: "editor" })
  .onNotification("session/update", ({ params }) => print({ update: params.update }))
  .onRequest("session/request_permission", ({ params, signal }) => {
    signal.addEventListener("abort", () => printLater({ withdrawn: params.toolCall.toolCallId }));
    printLater({ question: params });
    return new Promise((resolve) => questions.push(resolve));
  })
  .connect(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)));

for await (const line of createInterface(process.stdin)) {
  const [method, params] = JSON.parse(line);
  if (method === "answer") questions.pop()({ outcome: params });
  else if (method === "session/cancel") await connection.agent.notify(method, params);
  else {
    const report = (answer) => printLater({ answer });
    connection.agent.request(method, params).then(report, ({ code, message }) => report({ error: { code, message } }));
  }
}
agent.stdin.end();
agent.on("exit", (code) => (process.exitCode = code));
