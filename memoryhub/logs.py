"""Log lines that can't hold a user's text."""

import logging
import traceback
from typing import Any


class ContentFreeFormatter(logging.Formatter):
    """Shows where an exception was raised, and its type, but not its message: libraries quote their input there."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def formatException(self, exc_info: Any) -> str:
        kind, _, trace = exc_info
        return "".join(traceback.format_tb(trace)) + getattr(kind, "__qualname__", "")
