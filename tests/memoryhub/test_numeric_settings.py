import pytest
from django.core.exceptions import ImproperlyConfigured

from memoryhub.settings.base import seconds


@pytest.mark.parametrize(("given", "read"), [("", 45), (" 2.5 ", 2.5), ("90", 90)])
def test_seconds_are_read(monkeypatch, given, read):
    monkeypatch.setenv("WAIT", given)
    assert seconds("WAIT", 45) == read


@pytest.mark.parametrize("given", ["45s", "1,5", "0", "-3", "nan", "inf"])
def test_anything_else_is_refused_by_name(monkeypatch, given):
    monkeypatch.setenv("WAIT", given)
    with pytest.raises(ImproperlyConfigured, match="WAIT must be a number of seconds"):
        seconds("WAIT", 45)
