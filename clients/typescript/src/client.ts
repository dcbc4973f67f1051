/** The client. Fields keep the API's own names, and replies are its JSON. */

import createClient, { type Client } from "openapi-fetch";

import { JobFailed, MemoryhubError } from "./errors.js";
import { type Patience, retrying, sleep } from "./retrying.js";
import type { paths } from "./schema.js";
import type { Body, Item, ListParameters, ListPath, Query, Reply } from "./shapes.js";

const PAGE = 200;
const MESSAGES = "/v1/sessions/{session_id}/messages";
const MEMORY = "/v1/memories/{memory_id}";

export interface Options extends Patience {
  /** The default is MEMORYHUB_URL, or else http://127.0.0.1:8000. */
  url?: string;
  /** The default is MEMORYHUB_API_KEY. */
  apiKey?: string;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Give your own if you may repeat the call yourself, as from a queue. */
  idempotencyKey?: string;
}

export type Job = Reply<"/v1/jobs/{job_id}", "get">;
type Rest<P extends keyof paths, Given extends string> = Omit<Body<P>, Given>;

export class Memoryhub {
  /** Every route, typed, with the same retries and errors: `hub.api.GET("/v1/settings")`. */
  readonly api: Client<paths>;

  constructor({ url = variable("MEMORYHUB_URL"), apiKey = variable("MEMORYHUB_API_KEY"), ...patience }: Options = {}) {
    if (!apiKey) throw new MemoryhubError("Pass apiKey, or set MEMORYHUB_API_KEY.");
    this.api = createClient<paths>({
      baseUrl: url || "http://127.0.0.1:8000",
      headers: { Authorization: `Bearer ${apiKey}` },
      fetch: retrying(patience),
    });
    this.api.use({ onRequest: ({ params }) => checkPath(params.path ?? {}) });
  }

  /** Every item of any list, fetched a page at a time. */
  async *items<P extends ListPath>(path: P, parameters: ListParameters<P>): AsyncGenerator<Item<P>> {
    // The compiler can't follow a path that is still generic through `GET`.
    const get = this.api.GET as (path: string, options: object) => Promise<{ data?: unknown }>;
    const query: Record<string, unknown> = { limit: PAGE, ...(parameters as { query?: object }).query };
    do {
      const { data } = await get(path, { params: { ...parameters, query } });
      const page = data as { items: Item<P>[]; next_cursor: string | null };
      yield* page.items;
      query.cursor = page.next_cursor;
    } while (query.cursor);
  }

  /** The job that a reply names, once it has succeeded. Throws `JobFailed`, or a `TimeoutError`. */
  async wait(started: { job_id: string } | string, { timeoutMs = 300_000 } = {}): Promise<Job> {
    const path = { job_id: typeof started === "string" ? started : started.job_id };
    const signal = AbortSignal.timeout(timeoutMs);
    for (let look = 1; ; look++) {
      const job = await reply(this.api.GET("/v1/jobs/{job_id}", { params: { path }, signal }));
      if (job.status === "failed") throw new JobFailed(job);
      if (job.status === "succeeded") return job;
      await sleep(Math.min(50 * look, 1000), signal);
    }
  }

  remember(
    content: string,
    fields: Rest<"/v1/memories", "content"> = {},
    call?: CallOptions,
  ): Promise<Reply<"/v1/memories">> {
    return reply(this.api.POST("/v1/memories", { body: { content, ...fields }, ...init(call) }));
  }

  recall(
    query: string,
    options: Rest<"/v1/memories/retrieve", "query"> = {},
    call?: CallOptions,
  ): Promise<Reply<"/v1/memories/retrieve">> {
    return reply(this.api.POST("/v1/memories/retrieve", { body: { query, ...options }, ...init(call) }));
  }

  /** The reply's `messages` go straight into a chat completion. */
  context(
    query: string,
    options: Rest<"/v1/context", "query"> = {},
    call?: CallOptions,
  ): Promise<Reply<"/v1/context">> {
    return reply(this.api.POST("/v1/context", { body: { query, ...options }, ...init(call) }));
  }

  memories(query: Query<"/v1/memories"> = {}): AsyncGenerator<Item<"/v1/memories">> {
    return this.items("/v1/memories", { query });
  }

  get(memory_id: string): Promise<Reply<typeof MEMORY, "get">> {
    return reply(this.api.GET(MEMORY, { params: { path: { memory_id } } }));
  }

  /** With `ifVersion`, it is refused if someone else has changed the memory since that version. */
  update(
    memory_id: string,
    body: Body<typeof MEMORY, "patch">,
    { ifVersion }: { ifVersion?: number } = {},
  ): Promise<Reply<typeof MEMORY, "patch">> {
    const headers = ifVersion === undefined ? {} : { "If-Match": `"${ifVersion}"` };
    return reply(this.api.PATCH(MEMORY, { params: { path: { memory_id } }, body, headers }));
  }

  /** Move a memory to the trash or, with `permanent`, erase it. */
  async delete(memory_id: string, query: Query<typeof MEMORY, "delete"> = {}): Promise<void> {
    await this.api.DELETE(MEMORY, { params: { path: { memory_id }, query } });
  }

  /** Forget whatever the description means, such as "my gate code". */
  forget(
    query: string,
    options: Rest<"/v1/memories/forget", "query"> = {},
    call?: CallOptions,
  ): Promise<Reply<"/v1/memories/forget">> {
    return reply(this.api.POST("/v1/memories/forget", { body: { query, ...options }, ...init(call) }));
  }

  /** The reply's job ends when the messages have been embedded and learned from. */
  addMessages(
    session_id: string,
    messages: Body<typeof MESSAGES>["messages"],
    options: Rest<typeof MESSAGES, "messages"> = {},
    call?: CallOptions,
  ): Promise<Reply<typeof MESSAGES>> {
    const body = { messages, ...options };
    return reply(this.api.POST(MESSAGES, { params: { path: { session_id } }, body, ...init(call) }));
  }

  /** Each has the message as it was sent under `item`. For history that a model will read, pass `visible`. */
  messages(session_id: string, query: Query<typeof MESSAGES> = {}): AsyncGenerator<Item<typeof MESSAGES>> {
    return this.items(MESSAGES, { path: { session_id }, query: { raw: true, ...query } });
  }

  profile(user_id: string): Promise<Reply<"/v1/profile", "get">> {
    return reply(this.api.GET("/v1/profile", { params: { query: { user_id } } }));
  }

  /** The person is unreadable on return. The job's result is the signed receipt. */
  eraseUser(
    user_id: string,
    options: Rest<"/v1/erasures", "user_id"> = {},
    call?: CallOptions,
  ): Promise<Reply<"/v1/erasures">> {
    return reply(this.api.POST("/v1/erasures", { body: { user_id, ...options }, ...init(call) }));
  }
}

/** A refusal has been thrown by now, so the data is there. */
async function reply<Data>(call: Promise<{ data?: Data }>): Promise<Data> {
  return (await call).data as Data;
}

function init({ signal, idempotencyKey }: CallOptions = {}) {
  return { signal, headers: { "Idempotency-Key": idempotencyKey } };
}

/** A URL takes these for steps between folders, however they are encoded, so the call would reach another route. */
function checkPath(path: Record<string, unknown>): undefined {
  for (const [name, value] of Object.entries(path)) {
    if (/^\.{0,2}$/.test(String(value ?? ""))) throw new MemoryhubError(`${name} must not be empty, "." or "..".`);
  }
}

function variable(name: string): string | undefined {
  return (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env[name];
}
