"""Refusals: what a caller is told when a request can't be carried out. Their text never quotes a user's."""


class Refusal(Exception):
    """`code` is stable, for programs; `detail` names the field and the cause; `status` is the HTTP status."""

    status = 400
    code = "invalid"

    def __init__(self, detail: str, code: str | None = None, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.retry_after = retry_after


class Invalid(Refusal):
    """The request is wrong in itself."""


class Unauthenticated(Refusal):
    status = 401
    code = "unauthenticated"


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    """For what is missing and what is someone else's alike."""

    status = 404
    code = "not_found"


class TimedOut(Refusal):
    status = 408
    code = "timed_out"


class Conflict(Refusal):
    status = 409
    code = "conflict"


class StaleVersion(Refusal):
    status = 412
    code = "stale_version"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class TooMany(Refusal):
    status = 429
    code = "rate_limited"


class Unavailable(Refusal):
    status = 503
    code = "unavailable"
