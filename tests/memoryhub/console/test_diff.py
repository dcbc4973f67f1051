import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.console.diff import diff

MARKS = {"same": "{}", "removed": "[-{}]", "added": "[+{}]"}


def drawn(old, new):
    return "".join(MARKS[piece.kind].format(piece.text) for piece in diff(old, new))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("预算约80万，决策人是张总。", "预算约100万，决策人是张总。", "预算约[-80万][+100万]，决策人是张总。"),
        ("每周一上午开例会", "每周二下午开例会", "每周[-一上][+二下]午开例会"),
        ("型号是XK-220的打印机", "型号是XK-310的打印机", "型号是XK-[-220][+310]的打印机"),
        (
            "Reports on Friday afternoons",
            "Reports on Monday mornings",
            "Reports on [-Friday afternoons][+Monday mornings]",
        ),
        ("I do eat fish", "I don't eat fish", "I [-do][+don't] eat fish"),
        ("same", "same", "same"),
    ],
)
def test_changes_are_whole_words_and_numbers(old, new, expected):
    assert drawn(old, new) == expected


def test_a_long_text_with_changes_at_both_ends_is_compared_by_sentence():
    middle = "".join(f"第{number}条保持不变。" for number in range(300))
    assert drawn(f"甲方付款。{middle}月底交货。", f"乙方付款。{middle}年底交货。") == (
        f"[-甲方付款。][+乙方付款。]{middle}[-月][+年]底交货。"
    )


@settings(derandomize=True, max_examples=200)
@given(st.text("预算万80 ab.'\n_<é", max_size=30), st.text("预算万80 ab.'\n_<é", max_size=30))
def test_the_pieces_spell_both_texts(old, new):
    pieces = diff(old, new)
    assert "".join(piece.text for piece in pieces if piece.kind != "added") == old
    assert "".join(piece.text for piece in pieces if piece.kind != "removed") == new
