"""How a chat model's failure is reported."""


class ChatError(Exception):
    """A call gave no usable answer. The message is ours and fit to store: it quotes neither prompt nor reply.

    `code` is stable. `retryable` says whether the same call may work later with no change of settings.
    """

    def __init__(self, code: str, message: str, *, retryable: bool = True) -> None:
        super().__init__(message)
        self.code = code
        self.retryable = retryable
