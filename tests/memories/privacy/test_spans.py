import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.privacy.spans import Shift, apply_cuts, finder_of, leaves, rewrite


@pytest.mark.parametrize(
    ("sought", "value", "expected"),
    [
        ("XK-220", "xk-220、ＸＫ－２２０和XK-2200", "[redacted]、[redacted]和[redacted]0"),
        ("Ann", "Ann is planning, says ann. 找Ann谈", "[redacted] is planning, says [redacted]. 找[redacted]谈"),
        ("12 Mill Lane", "12  Mill\nLane, ?q=12%20Mill%20Lane", "[redacted], ?q=[redacted]"),
        ("张伟", '{"to": "\\u5f20\\u4f1f"} 给张伟', '{"to": "[redacted]"} 给[redacted]'),
        ("138 1234 5678", "13812345678, 138-1234-5678, 1381234", "[redacted], [redacted], 1381234"),
        ("a.c(", "abc( a.c(", "abc( [redacted]"),
        ("edacted", "[redacted]", "[redacted]"),
        ("5521", {"5521": [55210, 7, True, None]}, {"[redacted]": ["[redacted]0", 7, True, None]}),
        ("user", {"role": "user", "content": "a user"}, {"role": "user", "content": "a [redacted]"}),
        ("bob", {"bob": 1, "BOB": 2}, {"[redacted]": 1, "[redacted]1": 2}),
    ],
)
def test_rewrites(sought, value, expected):
    assert rewrite(value, finder_of(sought))[0] == expected


def test_a_hit_names_its_string_by_number():
    value = {"a": ["x", {"b": "the code 5521"}]}
    (hit,) = rewrite(value, finder_of("5521"))[1]
    assert leaves(value)[hit.leaf] == "the code 5521"


@given(st.lists(st.sampled_from(["SECRET", "a", "bc", " ", "中"]), max_size=12), st.data())
def test_a_span_still_covers_the_same_words_after_cuts(pieces, data):
    first = data.draw(st.integers(0, len(pieces)))
    last = data.draw(st.integers(first, len(pieces)))
    text, find = "".join(pieces), finder_of("SECRET")
    start, end = len("".join(pieces[:first])), len("".join(pieces[:last]))
    new_start, new_end = Shift(find(text, "")).span(start, end)
    assert apply_cuts(text, find(text, ""))[new_start:new_end] == text[start:end].replace("SECRET", "[redacted]")
