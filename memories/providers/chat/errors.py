"""How a chat model's failure is reported."""

from memories.providers.faults import EndpointError, Fault

# Another prompt, or a shorter one, may get an answer. Every other failure is the server's or its settings'.
PROMPT_FAULTS = (
    "model_refused",
    "model_context_exceeded",
    "model_reply_cut_off",
    "model_reply_empty",
    "model_reply_invalid",
)


class ChatError(Exception):
    """A call gave no usable answer. The message is ours and fit to store: it quotes neither prompt nor reply.

    `code` is stable. `retryable` says whether the same call may work later with no change of settings, and
    `retry_after` how many seconds the server asked us to wait.
    """

    def __init__(self, code: str, message: str, *, retryable: bool = True, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code, self.retryable, self.retry_after = code, retryable, retry_after

    @property
    def of_prompt(self) -> bool:
        return self.code in PROMPT_FAULTS


_REFUSED = "The chat model's server refused the request."
_PASSING = {
    Fault.UNREACHABLE: ("model_unreachable", "The chat model's server could not be reached."),
    Fault.TIMEOUT: ("model_timeout", "The chat model did not answer in time."),
    Fault.UNAVAILABLE: ("model_unavailable", "The chat model's server is busy or failing."),
    Fault.RATE_LIMITED: ("model_rate_limited", "The chat model's server is getting too many requests."),
    Fault.NOT_UNDERSTOOD: ("model_reply_invalid", "The server's reply was not a chat completion. Check the base URL."),
}
_REJECTED = ("model_rejected", f"{_REFUSED} Check the base URL, the model's name and the extra fields.")
_LASTING = {
    Fault.UNAUTHORIZED: ("model_unauthorized", f"{_REFUSED} Check the API key."),
    Fault.OUT_OF_CREDIT: ("model_out_of_credit", "The account at the chat model's provider is out of credit."),
    Fault.FILTERED: ("model_refused", "The chat model's content filter refused the text."),
    Fault.TOO_LONG: ("model_context_exceeded", "The prompt is too long for the chat model. Raise its context size."),
    Fault.THINKING: ("model_needs_field", f'{_REFUSED} Set the extra fields to {{"enable_thinking": false}}.'),
}


def chat_error(error: EndpointError) -> ChatError:
    if error.fault is Fault.ADDRESS_REFUSED:
        return ChatError("model_address_refused", error.detail)
    code, message = _PASSING.get(error.fault) or _LASTING.get(error.fault, _REJECTED)
    status = f" (HTTP {error.status})" if error.status >= 300 else ""
    return ChatError(code, message + status, retryable=error.fault in _PASSING, retry_after=error.retry_after)
