/** Turns the AI SDK's prompts and answers into Chat Completions messages, and stores the new ones once. */

import type { LanguageModelMiddleware } from "ai";

import type { Memoryhub } from "./client.js";
import { ApiError } from "./errors.js";

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
export type Prompt = Wrapped["params"]["prompt"];
export type Content = Awaited<ReturnType<Wrapped["doGenerate"]>>["content"];
type Part = Exclude<Prompt[number]["content"], string>[number] | Content[number];
type Message = { role: "user" | "assistant" | "tool"; content: string; [field: string]: unknown };

export interface Session {
  hub: Memoryhub;
  sessionId: string;
  owner: { user_id: string; agent_id?: string };
}

export function textOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/**
 * Only what follows the assistant's last answer is new. The rest is never stored from a prompt, so a resent history
 * can't bring back what was forgotten or erased.
 */
export async function storeTurn({ hub, sessionId, owner }: Session, prompt: Prompt, content: Content): Promise<void> {
  const history = prompt.flatMap(messagesOf);
  while (history.at(-1)?.role === "assistant") history.pop(); // the start of an answer, for the model to go on
  const start = history.findLastIndex((message) => message.role === "assistant") + 1;
  const asked = history.slice(start);
  const answer = answerOf(content);
  if (!asked.length) return;

  const add = async (messages: Message[], identity?: unknown) => {
    if (!messages.length) return "stored";
    const headers = identity ? { "Idempotency-Key": await digest([sessionId, owner, identity]) } : {};
    const request = { params: { path: { session_id: sessionId } }, body: { messages, ...owner }, headers };
    try {
      const { response } = await hub.api.POST("/v1/sessions/{session_id}/messages", request);
      return response.headers.has("Idempotent-Replayed") ? "repeated" : "stored";
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "idempotency_key_reused")) throw error;
      return "another answer";
    }
  };
  if (start) {
    const outcome = await add([...asked, ...answer], history);
    if (outcome === "stored") return;
    // The question is stored already. It may be new all the same, after an app's own greeting or example turns.
    if (asked[0]?.role !== "user" || (await holds({ hub, sessionId, owner }, history[start - 1]))) {
      if (outcome === "another answer") await add(answer, [history, answer]);
      return;
    }
  }
  // With no history to tell them apart, the same words are a retry only if they are the last that were said.
  const latest = [];
  for await (const { item } of hub.messages(sessionId, { ...owner, order: "desc", limit: 10 })) {
    if (latest.unshift(item) >= 10 || item?.role === "user") break;
  }
  if (latest[0]?.role !== "user" || latest[0].content !== asked.at(-1)?.content) await add([...asked, ...answer]);
  else if (latest.at(-1)?.content !== answer[0]?.content || answer[0]?.tool_calls) await add(answer);
}

async function holds({ hub, sessionId, owner }: Session, message?: Message): Promise<boolean> {
  for await (const { item } of hub.messages(sessionId, { ...owner, order: "desc" })) {
    if (item?.role === message?.role && item?.content === message?.content) return true;
  }
  return false;
}

function messagesOf(message: Prompt[number]): Message[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: textOf(message.content) }];
    case "assistant":
      return [answerOf(message.content)[0] ?? { role: "assistant", content: "" }];
    case "tool":
      return message.content.flatMap((part): Message[] =>
        part.type === "tool-result"
          ? [{ role: "tool", tool_call_id: part.toolCallId, content: outputOf(part.output) }]
          : [],
      );
    default:
      return [];
  }
}

function answerOf(parts: readonly Part[]): Message[] {
  const content = textOf(parts);
  const tool_calls = parts.flatMap((part) =>
    part.type === "tool-call"
      ? [{ id: part.toolCallId, type: "function", function: { name: part.toolName, arguments: asText(part.input) } }]
      : [],
  );
  if (tool_calls.length) return [{ role: "assistant", content, tool_calls }];
  return content ? [{ role: "assistant", content }] : [];
}

/** Files and images are left out. */
function outputOf(output: { type: string; value?: unknown }): string {
  return output.type === "content" ? textOf(output.value as Part[]) : asText(output.value ?? output.type);
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? {});
}

async function digest(value: unknown): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(value)));
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
