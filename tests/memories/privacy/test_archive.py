import io
import random

import pytest

from memoryhub.backup import archive
from memoryhub.backup.archive import Archive, BadBackup, write_archive

CONTENT = b"".join(b"row %d of ZEBRA\n" % number for number in range(400))


@pytest.fixture(autouse=True)
def small_frames(monkeypatch):
    monkeypatch.setattr(archive, "CHUNK", 1000)


def written(passphrase=None):
    file = io.BytesIO()
    write_archive(file, {"id": "1"}, io.BytesIO(CONTENT), passphrase)
    return file.getvalue()


def read(data, passphrase=None):
    return b"".join(Archive(io.BytesIO(data)).chunks(passphrase))


def test_an_encrypted_file_needs_its_passphrase():
    data = written("正确的 passphrase")
    assert read(data, "正确的 passphrase") == CONTENT
    for wrong in ("another", None):
        with pytest.raises(BadBackup, match="passphrase is wrong"):
            read(data, wrong)


def test_no_cut_and_no_changed_byte_goes_unnoticed():
    data, chance = written(), random.Random(0)
    assert read(data) == CONTENT
    for position in range(len(data)):
        changed = data[:position] + bytes([data[position] ^ 1 << chance.randrange(8)]) + data[position + 1 :]
        for damaged in (data[:position], changed):
            with pytest.raises(BadBackup):
                read(damaged)
