"""Lists within a message."""

import random

import pytest

from memories.text.lists import is_list, items_of, places_picked


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("Hi. Three things: no nuts, I cycle, and I sing.", ["no nuts", "I cycle", "I sing."]),
        ("1) I hold 6.5 coins. 2) I am 60, or nearly.", ["I hold 6.5 coins.", "I am 60, or nearly."]),
        ("两件事：我弟下月来，住三天；仓库漏水", ["我弟下月来，住三天", "仓库漏水"]),
        ("I know:\n- you cycle, daily\n- you sing\n\nAnything else?", ["you cycle, daily", "you sing"]),
        ("记一下：美式、靠过道、不吃辣", ["美式", "靠过道", "不吃辣"]),
    ],
)
def test_items(text, items):
    assert is_list(text) and [item.of(text).strip() for item in items_of(text)] == items


@pytest.mark.parametrize("text", ["I cycle, I sing, and I cook.", "We meet at 9:30, 10:15, or later.", "Note: no nuts"])
def test_a_sentence_of_several_clauses_is_no_list(text):
    assert not is_list(text)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("drop the third.", {2}),
        ("the first and the last one", {0, 4}),
        ("the last two", {3, 4}),
        ("the middle one", {2}),
        ("#2", {1}),
        ("numbers 1, 3 and 4", {0, 2, 3}),
        ("第一件别记", {0}),
        ("第二和第四条", {1, 3}),
        ("最后那个", {4}),
        ("前两条", {0, 1}),
        ("point 9", set()),
        ("my number 5-2210", set()),
        ("the first message", set()),
        ("第一条消息", set()),
    ],
)
def test_places_among_five(text, places):
    assert places_picked(text, 5) == places


def test_items_lie_in_order_within_any_text():
    chance, pieces = random.Random(7), ["a", "猫", " ", ", ", "；", ": ", "1) ", "二是", "、", ". ", " and are ", "İ"]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        edges = [0, *(edge for item in items_of(text) for edge in item), len(text)]
        assert edges == sorted(edges)
