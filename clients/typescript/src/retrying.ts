/** A `fetch` that tries again, and throws what the server refuses. */

import { ApiError, Unreachable } from "./errors.js";

const PASSING_STATUSES = [429, 502, 503, 504];
const LONGEST_WAIT_MS = 60_000;

export interface Patience {
  /** For each try. The default is a minute. */
  timeoutMs?: number;
  /** How many times a call is tried again. The default is 4. */
  retries?: number;
  fetch?: (request: Request) => Promise<Response>;
}

/** Every try carries the same `Idempotency-Key`, so a write whose answer was lost is not made twice. */
export function retrying({ timeoutMs = 60_000, retries = 4, fetch: send = (request) => fetch(request) }: Patience) {
  return async (request: Request): Promise<Response> => {
    if (request.method === "POST" && !request.headers.has("Idempotency-Key")) {
      request.headers.set("Idempotency-Key", crypto.randomUUID());
    }
    const body = request.body && (await request.blob());
    for (let tries = 1; ; tries++) {
      let failure: Error;
      let pause = Math.min(250 * 2 ** tries, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
      try {
        const signal = AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]);
        const response = await whole(await send(new Request(request, { body, signal })));
        if (response.ok) return response;
        failure = await refusalOf(response);
        const asked = response.headers.get("Retry-After") ?? "";
        if (/^\d+$/.test(asked)) pause = Number(asked) * 1000;
        if (!PASSING_STATUSES.includes(response.status)) pause = Infinity;
      } catch (cause) {
        request.signal.throwIfAborted();
        failure = new Unreachable("memoryhub did not answer.", { cause });
      }
      if (tries > retries || pause > LONGEST_WAIT_MS) throw failure;
      await sleep(pause, request.signal);
    }
  };
}

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** JSON is read here, so that a reply that breaks off is tried again too. A download stays a stream. */
async function whole(response: Response): Promise<Response> {
  if (!response.body || !response.headers.get("Content-Type")?.includes("json")) return response;
  return new Response(await response.arrayBuffer(), response);
}

async function refusalOf(response: Response): Promise<ApiError> {
  const problem = await response.json().catch(() => null);
  return new ApiError(response.status, problem?.code ?? "http_error", problem?.detail ?? response.statusText);
}
