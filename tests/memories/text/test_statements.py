import pytest

from memories.text.statements import Likeness, compare, read_statement


def likeness(first, second):
    verdict = compare(read_statement(first), read_statement(second))
    assert verdict == compare(read_statement(second), read_statement(first))
    return verdict


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The user prefers dark mode.", "I like dark mode"),
        ("My desk is on floor four", "Desk is on floor 4"),
        ("My favorite color is blue", "Blue is my favourite colour"),
        ("I don't eat fish", "Does not eat fish."),
        ("User keeps their notes in Zed", "I keep my notes in Zed"),
        ("I like to swim on Fridays at 7am", "Likes swimming every Friday at 7 a.m."),
        ("我住在杭州", "用户目前居住在杭州。"),
    ],
)
def test_the_same(first, second):
    assert likeness(first, second) == Likeness.SAME


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My locker is 114", "My locker is 141"),
        ("My locker is 114", "My son's locker is 114"),
        ("I eat fish", "I don't eat fish"),
        ("I eat fish", "I rarely eat fish"),
        ("I live in Leeds", "I used to live in Leeds"),
        ("I live in Leeds", "I live in Porto"),
        ("Lin manages Maria", "Maria manages Lin"),
        ("Prefers tea to coffee", "Prefers coffee to tea"),
        ("Meet in room A", "Meet in room B"),
        ("Call at 10 am", "Call at 10 pm"),
        ("I swim on Mondays", "I swim on Fridays"),
        ("It is -5 degrees", "It is 5 degrees"),
        ("The fee is $40", "The fee is €40"),
        ("Standup is on Monday", "Standup is on Friday"),
        ("预算八十万", "预算一百万"),
        ("我吃香菜", "我不吃香菜"),
        ("我对花生过敏", "我儿子对花生过敏"),
    ],
)
def test_different_however_close(first, second):
    assert likeness(first, second) == Likeness.DIFFERENT


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I like tea", "I like coffee"),
        ("Allergic to cats", "Allergic to cat food"),
        ("我住在北京", "我住在北京路"),
        ("My door code is blue", "My office door code is blue"),
        ("I write c", "I write c++"),
    ],
)
def test_other_words_are_not_merged_by_rule(first, second):
    assert likeness(first, second) in (Likeness.UNSURE, Likeness.DIFFERENT)
