import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** Text, a call, or something to do first that gives one. */
type Reply = string | { tool: string; args: object };
type Step = Reply | (() => Promise<Reply>);

/** A Chat Completions server that says what it is told to, and otherwise "Done." */
export class Model {
  /** Each request's messages since the model last spoke, as one text. */
  readonly heard: string[] = [];
  readonly script: Step[] = [];
  readonly #server = createServer(async (request, response) => {
    if (!request.url?.endsWith("/chat/completions")) return void response.writeHead(404).end();
    const { messages } = (await json(request)) as {
      messages: { role: string; content: string | { text?: string }[] }[];
    };
    const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant" || role === "system") + 1);
    const texts = news.flatMap(({ content }) =>
      typeof content === "string" ? content : content.map(({ text }) => text),
    );
    this.heard.push(texts.join("\n"));

    const step = this.script.shift() ?? "Done.";
    const reply = typeof step === "function" ? await step() : step;
    const call = (name: string, args: object) => ({
      tool_calls: [{ index: 0, id: `call${this.heard.length}`, function: { name, arguments: JSON.stringify(args) } }],
    });
    const delta = typeof reply === "string" ? { content: reply } : call(reply.tool, reply.args);
    const choices = [{ index: 0, delta, finish_reason: typeof reply === "string" ? "stop" : "tool_calls" }];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
  });

  /** Returns its base URL. */
  async start(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }
}
