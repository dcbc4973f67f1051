"""The backup file: a magic line, a line of JSON, and then compressed frames, each sealed on its own.

A frame is a flag that marks the last one, a length, and the sealed bytes. With a passphrase the seal is AES-256-GCM
under a key from scrypt; without one it is a SHA-256 checksum. Either covers the header, the frame's number and its
flag, so a file that was cut short, reordered or changed is never read as whole.
"""

import hashlib
import json
import secrets
import struct
import zlib
from collections.abc import Iterator, Mapping
from itertools import count
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from memoryhub.runtime.errors import StartupError

MAGIC = b"memoryhub backup 1\n"
CHUNK = 1024 * 1024
_FRAME = struct.Struct(">BI")
_CHECKSUM_BYTES = 32


class BadBackup(StartupError):
    pass


class _Seal:
    def __init__(self, header_line: bytes, salt: str | None, passphrase: str | None) -> None:
        self.header = hashlib.sha256(header_line).digest()
        self.cipher = None
        if salt and passphrase:
            self.cipher = AESGCM(Scrypt(salt.encode(), 32, n=2**17, r=8, p=1).derive(passphrase.encode()))

    def close(self, number: int, last: int, data: bytes) -> bytes:
        nonce = number.to_bytes(11) + bytes([last])
        if self.cipher:
            return self.cipher.encrypt(nonce, data, self.header)
        return data + hashlib.sha256(self.header + nonce + data).digest()

    def open(self, number: int, last: int, sealed: bytes) -> bytes:
        if self.cipher:
            return self.cipher.decrypt(number.to_bytes(11) + bytes([last]), sealed, self.header)
        if self.close(number, last, sealed[:-_CHECKSUM_BYTES]) != sealed:
            raise InvalidTag
        return sealed[:-_CHECKSUM_BYTES]


def write_archive(target: IO[bytes], header: Mapping[str, Any], source: IO[bytes], passphrase: str | None) -> None:
    salt = secrets.token_hex(16) if passphrase else None
    header_line = json.dumps({**header, "salt": salt}).encode() + b"\n"
    seal = _Seal(header_line, salt, passphrase)
    target.write(MAGIC + header_line)
    for number in count():
        chunk = source.read(CHUNK)
        sealed = seal.close(number, not chunk, zlib.compress(chunk, 3))
        target.write(_FRAME.pack(not chunk, len(sealed)) + sealed)
        if not chunk:
            return


class Archive:
    """A backup that is open for reading. Its `header` is vouched for only once `chunks` has been read."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        if file.read(len(MAGIC)) != MAGIC:
            raise BadBackup("This is not a memoryhub backup, or it was made by a newer version.")
        self.header_line = file.readline(CHUNK)
        try:
            self.header = json.loads(self.header_line)
            self.encrypted = bool(self.header["salt"])
        except (KeyError, TypeError, ValueError):
            raise BadBackup("The backup's header is damaged.") from None

    def chunks(self, passphrase: str | None) -> Iterator[bytes]:
        seal = _Seal(self.header_line, str(self.header["salt"] or ""), passphrase)
        self.file.seek(len(MAGIC) + len(self.header_line))
        for number in count():
            last, length = _FRAME.unpack(self._read(_FRAME.size))
            try:
                if length > 2 * CHUNK:
                    raise InvalidTag
                chunk = zlib.decompress(seal.open(number, last, self._read(length)))
            except (InvalidTag, zlib.error):
                wrong = "The passphrase is wrong, or the" if self.encrypted and number == 0 else "The"
                raise BadBackup(f"{wrong} backup is damaged.") from None
            yield chunk
            if last:
                return

    def _read(self, length: int) -> bytes:
        data = self.file.read(length)
        if len(data) < length:
            raise BadBackup("The backup is cut short.")
        return data
