"""Decoded text, read a block at a time, that knows its offset and line and can skip ahead."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from memories.transfer import limits
from memories.transfer.files.encodings import MARK_ERRORS
from memories.transfer.records import UnreadableFile

BLOCK = 256 * 1024
# A byte-order mark turns up in the middle when files are joined, and DOS tools end a file with Ctrl-Z.
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a\x00]")


class ItemTooLong(UnreadableFile):
    def __init__(self, line: int) -> None:
        super().__init__(f"The item at line {line} is longer than the limit of {limits.ITEM_CHARACTERS:,} characters.")


class Text:
    """`buffer[index:]` is what has been decoded and not yet taken. Every line ending reads as a line feed."""

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        self._file = file
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(MARK_ERRORS), True)
        self.buffer = ""
        self.index = 0
        self.offset = 0
        self.line = 1
        self.bytes_read = 0
        self.exhausted = False

    @property
    def available(self) -> int:
        return len(self.buffer) - self.index

    def fill(self) -> bool:
        """Doubles what is at hand. False at the end of the file."""
        if self.exhausted:
            return False
        block = self._file.read(max(BLOCK, self.available))
        self.bytes_read += len(block)
        self.exhausted = not block
        try:
            decoded = self._decoder.decode(block, final=self.exhausted)
        except UnicodeError:
            raise UnreadableFile("The file is not in the encoding that was named.") from None
        self.buffer, self.index = self.buffer[self.index :] + decoded, 0
        return True

    def head(self, count: int) -> str:
        while self.available < count and self.fill():
            pass
        return self.buffer[self.index : self.index + count]

    def advance(self, count: int) -> None:
        self.line += self.buffer.count("\n", self.index, self.index + count)
        self.index += count
        self.offset += count

    def skip_to(self, offset: int) -> None:
        while self.offset < offset and (self.available or self.fill()):
            self.advance(min(self.available, offset - self.offset))

    def next_character(self) -> str:
        """Skips white space and shows the character after it, or "" at the end."""
        while not (found := _NOT_SPACE.search(self.buffer, self.index)):
            self.advance(self.available)
            if not self.fill():
                return ""
        self.advance(found.start() - self.index)
        return found[0]

    def peek_line(self, start: int = 0) -> str:
        """The line that begins `start` characters ahead, with its ending, or "" at the end."""
        while (end := self.buffer.find("\n", self.index + start)) < 0:
            if self.available - start > limits.ITEM_CHARACTERS:
                raise ItemTooLong(self.line)
            if not self.fill():
                return self.buffer[self.index + start :]
        return self.buffer[self.index + start : end + 1]

    def lines(self) -> Iterator[str]:
        while line := self.peek_line():
            self.advance(len(line))
            yield line.lstrip("\ufeff")
