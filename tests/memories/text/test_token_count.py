"""Token estimates."""

from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.token_count import count_tokens, trim_to_tokens

TEXT = st.text(st.sampled_from("abcXYZ 019.\n中文，é😀"), max_size=200)


def test_chinese_counts_for_more_than_a_token_a_character():
    assert count_tokens("周末常去图书馆学书法") == 15


def test_random_strings_count_for_more_than_words():
    assert count_tokens("aGVsbG8gd29ybGQhIQ9z") > 2 * count_tokens("some very plain text")


@settings(derandomize=True, deadline=None)
@given(TEXT, st.integers(0, 60), st.booleans())
def test_trimmed_text_fits_and_text_that_fits_is_untouched(text, limit, keep_end):
    trimmed = trim_to_tokens(text, limit, keep_end=keep_end)
    assert count_tokens(trimmed) <= limit
    assert (trimmed == text) == (count_tokens(text) <= limit)


@settings(derandomize=True, deadline=None)
@given(TEXT, TEXT)
def test_lines_can_be_budgeted_one_by_one(first, second):
    assert count_tokens(f"{first}\n{second}") <= count_tokens(first) + 1 + count_tokens(second)
