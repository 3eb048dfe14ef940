// The request body of each wire, by its `api` in the config, in its vendor's own types.
import type Anthropic from "@anthropic-ai/sdk";
import type { Content, GenerationConfig, ThinkingConfig, ThinkingLevel, Tool } from "@google/genai";
import type { ChatRequest } from "ollama";
import type OpenAI from "openai";

// A JSON string cannot be a member of a TypeScript enum.
type Thinking = Omit<ThinkingConfig, "thinkingLevel"> & { thinkingLevel?: `${ThinkingLevel}` };

type Chat = OpenAI.Chat.ChatCompletionCreateParamsStreaming;
// Sent back only to a compatible server that sent it.
type Reasoned = OpenAI.Chat.ChatCompletionAssistantMessageParam & { reasoning_content: string };

// Ollama's server takes these two fields and whole JSON Schemas, which its SDK does not declare.
type OllamaTool = { type: "function"; function: { name: string; description: string; parameters: object } };
type Ollama = Omit<ChatRequest, "tools"> & { tools?: OllamaTool[]; truncate: false; shift: false };

export interface Bodies {
  anthropic: Anthropic.MessageCreateParamsStreaming;
  responses: OpenAI.Responses.ResponseCreateParamsStreaming;
  chat: Omit<Chat, "messages"> & { messages: (Chat["messages"][number] | Reasoned)[] };
  // Google's SDK has types for the parts of the body, not for the whole.
  gemini: {
    systemInstruction: Content;
    tools?: Tool[];
    contents: Content[];
    generationConfig: Omit<GenerationConfig, "thinkingConfig"> & { thinkingConfig?: Thinking };
  };
  ollama: Ollama;
}
