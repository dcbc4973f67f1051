/** What the client throws. */

import type { Reply } from "./shapes.js";

export class MemoryhubError extends Error {
  override name = "MemoryhubError";
}

/** The server refused the call. `code` is stable; `detail` names the field and the cause. */
export class ApiError extends MemoryhubError {
  override name = "ApiError";

  constructor(
    readonly status: number,
    readonly code: string,
    readonly detail: string,
  ) {
    super(`${status} ${code}: ${detail}`);
  }
}

/** No answer came, even after retrying. */
export class Unreachable extends MemoryhubError {
  override name = "Unreachable";
}

export class JobFailed extends MemoryhubError {
  override name = "JobFailed";

  constructor(readonly job: Reply<"/v1/jobs/{job_id}", "get">) {
    super(`Job ${job.job_id} failed: ${job.error?.detail}`);
  }
}
