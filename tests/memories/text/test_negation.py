"""A rewording that drops or adds a "not"."""

import pytest

from memories.text.negation import is_opposite


@pytest.mark.parametrize(
    ("said", "reworded"),
    [
        ("I am not allergic to peanuts.", "Is allergic to peanuts"),
        ("i dont like cilantro in my soup, any ideas", "Likes cilantro"),
        ("I have a dog, Rex, and he doesn’t like cats.", "Dog Rex likes cats"),
        ("We have no kids.", "Has kids"),
        ("I quit smoking in May.", "Smokes"),
        ("I don't eat pork and I don't eat beef.", "Does not eat pork, but eats beef"),
        ("I drink coffee every day.", "Does not drink coffee"),
        ("我不吃辣。", "用户喜欢吃辣"),
        ("我对花生不过敏。", "对花生过敏"),
        ("我没有驾照，怎么去机场", "有驾照"),
        ("我会游泳。", "不会游泳"),
    ],
)
def test_the_opposite_is_noticed(said, reworded):
    assert is_opposite(reworded, said)


@pytest.mark.parametrize(
    ("said", "reworded"),
    [
        ("I don't eat meat.", "Does not eat meat"),
        ("I don't eat meat.", "Is vegetarian"),
        ("I can't stand jazz.", "Dislikes jazz"),
        ("I don't live in Leeds any more, I'm in Porto.", "Lives in Porto"),
        ("I'm not allergic to nuts, just shellfish.", "Is allergic to shellfish"),
        ("I not only sing, I also paint.", "Sings and paints"),
        ("I sold the car.", "No longer has a car"),
        ("我不吃辣。", "不能吃辣"),
        ("我不住上海了，搬到杭州了。", "住在杭州"),
        ("我觉得这家店不错，特别喜欢它的面。", "喜欢这家店的面"),
    ],
)
def test_a_true_rewording_is_not(said, reworded):
    assert not is_opposite(reworded, said)
