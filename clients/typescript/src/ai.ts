/** Memory for any model of the Vercel AI SDK: `wrapLanguageModel({ model, middleware: memoryhubMiddleware(...) })`. */

import type { LanguageModelMiddleware } from "ai";

import type { Memoryhub } from "./client.js";
import { type Content, type Prompt, storeTurn, textOf } from "./turns.js";

export interface MiddlewareOptions {
  userId: string;
  /** Your own id for the chat. */
  sessionId: string;
  agentId?: string;
  /** The context's budget. */
  maxTokens?: number;
  /** How long the model may be kept waiting for the context. The default is 5 seconds. */
  recallTimeoutMs?: number;
  /** Told when recalling or storing fails. The chat goes on, unless this throws. The default logs a warning. */
  onError?: (error: unknown, step: "recall" | "store") => void;
}

export function memoryhubMiddleware(hub: Memoryhub, options: MiddlewareOptions): LanguageModelMiddleware {
  const { sessionId, maxTokens, recallTimeoutMs = 5000, onError = warn } = options;
  const owner = { user_id: options.userId, agent_id: options.agentId };
  const store = (prompt: Prompt, content: Content) =>
    storeTurn({ hub, sessionId, owner }, prompt, content).catch((error) => onError(error, "store"));

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const query = textOf(params.prompt.findLast((message) => message.role === "user")?.content ?? []);
      try {
        // No session is named, since the prompt has its turns already.
        const signal = AbortSignal.timeout(recallTimeoutMs);
        const [block] = (await hub.context(query, { ...owner, max_tokens: maxTokens }, { signal })).messages;
        return block ? { ...params, prompt: withContext(params.prompt, String(block.content)) } : params;
      } catch (error) {
        onError(error, "recall");
        return params;
      }
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await store(params.prompt, result.content);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      const reader = result.stream.getReader();
      const calls: Content = [];
      let text = "";
      let storing: Promise<void> | undefined;
      // Before the stream ends, however it ends: a serverless function may be stopped as soon as it has.
      const finish = () => (storing ??= store(params.prompt, [{ type: "text", text }, ...calls]));
      const stream: typeof result.stream = new ReadableStream({
        async pull(controller) {
          const { done, value: part } = await reader.read().catch(async (error) => {
            await finish();
            throw error;
          });
          if (done || part.type === "finish") await finish();
          if (done) return controller.close();
          if (part.type === "text-delta") text += part.delta;
          if (part.type === "tool-call") calls.push(part);
          controller.enqueue(part);
        },
        async cancel(reason) {
          await Promise.all([reader.cancel(reason), finish()]);
        },
      });
      return { ...result, stream };
    },
  };
}

/** The block ends the opening system message, since many models allow no second one. */
function withContext(prompt: Prompt, block: string): Prompt {
  const [first, ...rest] = prompt;
  if (first?.role !== "system") return [{ role: "system", content: block }, ...prompt];
  return [{ ...first, content: `${first.content}\n\n${block}` }, ...rest];
}

function warn(error: unknown, step: string): void {
  console.warn(`memoryhub could not ${step} this turn: ${error}`);
}
