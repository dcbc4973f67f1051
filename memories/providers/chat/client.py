"""Asks an OpenAI-compatible endpoint for an answer of a given shape."""

import random
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel

from memories.providers.chat.completions import Completion, read_completion
from memories.providers.chat.errors import ChatError, chat_error
from memories.providers.chat.replies import Answer, read_reply
from memories.providers.endpoint import Endpoint
from memories.providers.faults import EndpointError, Fault
from memories.providers.prompts.formats import FORMATS, Messages, format_fields, with_shape
from memories.text.token_count import count_tokens

ATTEMPTS = 3
FIRST_BACK_OFF = 0.5
# A longer wait is left to the caller, whose job can give up its thread meanwhile.
LONGEST_SLEEP = 8.0
_BUSY = (Fault.UNREACHABLE, Fault.UNAVAILABLE, Fault.RATE_LIMITED)


class Meter(Protocol):
    def check(self, tokens: int) -> None:
        """Raise `ChatError` if a prompt of this size may not be sent."""

    def record(self, prompt_tokens: int, reply_tokens: int) -> None:
        """Count tokens that were spent."""


@dataclass
class _Learned:
    """What this process knows of an endpoint, to spare it the requests that it would refuse."""

    formats: dict[str, str] = field(default_factory=dict)
    """The format that it last accepted for each shape of answer."""
    quiet_until: float = 0
    quiet_for: Fault = Fault.RATE_LIMITED
    given_up: bool = False


_learned: defaultdict[Endpoint, _Learned] = defaultdict(_Learned)


@dataclass(frozen=True)
class ChatModel:
    """`instructions` are the tenant's own, for callers to add to their prompts. `timeout` bounds a whole `ask`."""

    endpoint: Endpoint
    instructions: str = ""
    timeout: float = 45.0
    meter: Meter | None = None
    irreplaceable: bool = False
    """Whether the local judges may not stand in for it, since they can't follow the instructions."""
    gather_seconds: float = 0

    @property
    def name(self) -> str:
        return self.endpoint.model

    @property
    def given_up(self) -> bool:
        """Whether a job has waited for it in vain, and it has not answered since."""
        return _learned[self.endpoint].given_up

    def give_up(self) -> None:
        _learned[self.endpoint].given_up = True

    def ask(self, messages: Messages, schema: type[Answer]) -> Answer:
        """The model's answer as a `schema`, or `ChatError`. Never call it inside a transaction."""
        prompt = with_shape(messages, schema)
        whole = "\n".join(message["content"] for message in prompt)
        if self.meter:
            self.meter.check(count_tokens(whole))
        try:
            completion = self._complete(prompt, schema, time.monotonic() + self.timeout)
        except EndpointError as error:
            raise chat_error(error) from None
        _learned[self.endpoint].given_up = False
        if self.meter and (completion.prompt_tokens or completion.reply_tokens):
            self.meter.record(completion.prompt_tokens, completion.reply_tokens)
        elif self.meter:
            self.meter.record(count_tokens(whole), count_tokens(completion.text))
        if completion.missed_part_of(whole):
            detail = f"The model read only {completion.prompt_tokens} of the prompt's tokens. Raise its context."
            raise ChatError("model_context_exceeded", detail, retryable=False)
        return read_reply(completion.text, completion.finish_reason, schema)

    def _complete(self, prompt: Messages, schema: type[BaseModel], deadline: float) -> Completion:
        formats = _learned[self.endpoint].formats
        accepted = formats.get(schema.__name__)
        # A 400 that names no cause can be about the format only until the server has accepted that format.
        about_format = (Fault.FORMAT,) if accepted else (Fault.FORMAT, Fault.BAD_REQUEST)
        untried = list(FORMATS[FORMATS.index(accepted or FORMATS[0]) :])
        while True:
            reply_format = untried.pop(0)
            try:
                completion = self._send_patiently({"messages": prompt, **format_fields(reply_format, schema)}, deadline)
            except EndpointError as error:
                if error.fault not in about_format or not untried:
                    raise
            else:
                formats[schema.__name__] = reply_format
                return completion

    def _send_patiently(self, body: dict[str, Any], deadline: float) -> Completion:
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._send(body, deadline)
            except EndpointError as error:
                pause = error.retry_after or FIRST_BACK_OFF * 2**attempt * random.uniform(0.75, 1.25)
                if error.fault not in _BUSY or pause > min(LONGEST_SLEEP, deadline - time.monotonic()):
                    raise
                time.sleep(pause)
        return self._send(body, deadline)

    def _send(self, body: dict[str, Any], deadline: float) -> Completion:
        """A server's `Retry-After` holds for every call that this process would make to it."""
        learned, timeout = _learned[self.endpoint], max(deadline - time.monotonic(), 0.001)
        if (wait := learned.quiet_until - time.time()) > 0:
            raise EndpointError(learned.quiet_for, retry_after=wait)
        try:
            with self.endpoint.client(timeout) as client:
                return read_completion(self.endpoint.post(client, "chat/completions", body, timeout))
        except EndpointError as error:
            if error.retry_after and error.fault in _BUSY:
                learned.quiet_until, learned.quiet_for = time.time() + error.retry_after, error.fault
            elif error.fault is Fault.TIMEOUT and learned.given_up:
                # Or each job would wait out the whole time before it went on without the model.
                learned.quiet_until, learned.quiet_for = time.time() + self.timeout, error.fault
            raise
