import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, simulateReadableStream, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { ApiError, Memoryhub, Unreachable } from "memoryhub-client";
import { memoryhubMiddleware } from "memoryhub-client/ai";
import { z } from "zod";

import { answer, withMemory } from "./documented.js";

const hub = new Memoryhub();
const ending = { finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

const stored = async (user_id) => (await all(hub.messages("s", { user_id }))).map(({ item }) => item.content);

/** Gives each answer in turn: a text, or a part. */
function scripted(...answers) {
  const next = () => [answers.shift()].map((one) => (typeof one === "string" ? { type: "text", text: one } : one));
  return new MockLanguageModelV3({
    doGenerate: async () => ({ content: next(), ...ending }),
    doStream: async () => {
      const deltas = [...next()[0].text].map((delta) => ({ type: "text-delta", id: "t", delta }));
      const chunks = [{ type: "text-start", id: "t" }, ...deltas, { type: "text-end", id: "t" }];
      return { stream: simulateReadableStream({ chunks: [...chunks, { type: "finish", ...ending }] }) };
    },
  });
}

test("a write whose answer was lost is made once", async () => {
  const faults = [
    () => Promise.reject(new TypeError("The connection was reset")),
    () => new Response("Busy", { status: 503, headers: { "Retry-After": "0" } }),
  ];
  const flaky = new Memoryhub({ fetch: (request) => fetch(request).then((real) => faults.shift()?.() ?? real) });
  await flaky.remember("Keeps bees", { user_id: "lost", dedupe: false });
  assert.equal(faults.length, 0);
  assert.equal((await all(hub.memories({ user_id: "lost" }))).length, 1);
});

test("lists are paged, and ids may hold anything", async () => {
  const said = ["一", "two", "three"].map((content) => ({ role: "user", content }));
  await hub.addMessages("a/b ?%", said, { user_id: "pager" });
  const found = await all(hub.messages("a/b ?%", { user_id: "pager", limit: 2 }));
  assert.deepEqual(
    found.map(({ item }) => item),
    said,
  );
  await assert.rejects(hub.addMessages("..", said, { user_id: "pager" }), /must not be/);
});

test("a refusal is thrown with its code", async () => {
  const { memory_id } = await hub.remember("Likes jazz", { user_id: "editor" });
  await hub.update(memory_id, { content: "Likes folk" }, { ifVersion: 1 });
  const stale = hub.update(memory_id, { content: "Likes pop" }, { ifVersion: 1 });
  await assert.rejects(stale, (error) => error instanceof ApiError && error.code === "stale_version");
  await hub.delete(memory_id);
});

test("the middleware recalls, and stores each turn of a resent history once", async () => {
  await hub.remember("Is allergic to peanuts", { user_id: "ann" });
  const model = scripted("Try an apple.", "Try an apple.", "好的。", "好的。", "Fine.");
  for (const _ of [1, 2]) assert.equal(await answer(model, "ann", "s", "What am I allergic to?"), "Try an apple.");
  assert.match(model.doGenerateCalls[0].prompt[0].content, /peanuts/);

  const history = [
    ["user", "What am I allergic to?"],
    ["assistant", "Try an apple."],
    ["user", "Am I allergic to nuts?"],
  ];
  const messages = history.map(([role, content]) => ({ role, content }));
  for (const expected of ["好的。", "好的。", "Fine."]) {
    const { textStream } = streamText({ model: withMemory(model, "ann", "s"), system: "Be brief.", messages });
    assert.equal((await all(textStream)).join(""), expected);
  }
  assert.match(model.doStreamCalls[0].prompt[0].content, /^Be brief\.\n\n<memory_context>/);
  assert.deepEqual(await stored("ann"), [
    "What am I allergic to?",
    "Try an apple.",
    "Am I allergic to nuts?",
    "好的。",
    "Fine.",
  ]);
});

test("after example turns, the same words are a retry only until something else is said", async () => {
  const example = ["user", "assistant"].map((role) => ({ role, content: "An example" }));
  for (const content of ["Leeds", "Leeds", "Porto", "Leeds"]) {
    const messages = [...example, { role: "user", content }];
    await generateText({ model: withMemory(scripted("Ok."), "eve", "s"), messages });
  }
  assert.deepEqual(await stored("eve"), ["Leeds", "Ok.", "Porto", "Ok.", "Leeds", "Ok."]);
});

test("the middleware stores a tool's call and result", async () => {
  const model = scripted({ type: "tool-call", toolCallId: "c1", toolName: "weather", input: "{}" }, "It is sunny.");
  const tools = { weather: tool({ inputSchema: z.object({}), execute: async () => ({ sky: "clear" }) }) };
  await generateText({ model: withMemory(model, "tom", "s"), prompt: "Weather?", tools, stopWhen: stepCountIs(2) });
  assert.deepEqual(await stored("tom"), ["Weather?", "", '{"sky":"clear"}', "It is sunny."]);
});

test("the chat goes on while memoryhub is down", async () => {
  const down = new Memoryhub({ retries: 0, fetch: () => Promise.reject(new TypeError("No route")) });
  const failed = [];
  const onError = (error, step) => failed.push(error instanceof Unreachable && step);
  const middleware = memoryhubMiddleware(down, { userId: "u", sessionId: "s", onError });
  const { text } = await generateText({
    model: wrapLanguageModel({ model: scripted("Hi."), middleware }),
    prompt: "Hi",
  });
  assert.deepEqual([text, failed], ["Hi.", ["recall", "store"]]);
});
