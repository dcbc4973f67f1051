"""The shipped judges on their real base model."""

from random import Random

import pytest

from memories.providers.judges import (
    JudgesUnavailable,
    Label,
    Parts,
    Relation,
    Utterance,
    are_same,
    get_judges,
    judge_meant,
    judge_pairs,
    judge_sentences,
    read_utterances,
)
from memories.text.sentences import split_sentences


def test_a_verdict_does_not_depend_on_the_rest_of_its_batch():
    sentence, other = ("I keep bees.", ""), ("这是一个长得多的句子，里面什么也没有说。", "")
    [alone], [together, _] = judge_sentences([sentence]), judge_sentences([sentence, other])
    assert together.chances == pytest.approx(alone.chances, abs=0.01)
    assert sum(alone.chances.values()) == pytest.approx(1)


def test_the_line_before_changes_what_a_sentence_is():
    own, given = judge_sentences([("I work as a nurse in Oslo.", before) for before in ("", "Translate into French:")])
    assert (own.lasting > 0.5, given.label) == (True, Label.PASTED)


def test_a_passage_longer_than_the_models_window_is_read_to_its_end():
    text = "What is the capital of Peru? " * 30 + "word " * 200 + "? I am allergic to penicillin."
    [reading] = read_utterances([Utterance(text)])
    assert reading.of(split_sentences(text)[-1]).label is Label.HEALTH


def test_a_change_is_told_from_an_addition_in_any_language():
    pairs = [("I live in Oakland", "We're in Berkeley now"), ("J'ai un chat", "J'ai aussi un chien")]
    assert [chances[Relation.REPLACES] > 0.5 for chances in judge_pairs(pairs)] == [True, False]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("I like green tea.", "i like  GREEN tea", True),
        ("我喜欢喝绿茶", "我很喜欢喝绿茶。", True),
        ("I eat fish", "I don't eat fish", False),
        ("I like tea more than coffee", "I like coffee more than tea", False),
        ("I fly from Paris to Rome", "I fly from Rome to Paris", False),
        ("I fly from New York to Rome", "I fly from Rome to New York", False),
        ("I fly from New York to Rome", "I'm flying from Rome to New York", False),
        ("我姐在上海", "我妹在上海", False),
        ("小王是小李的经理", "小李是小王的经理", False),
        ("On Mondays I swim", "I swim on Mondays", True),
        ("My locker is 114", "My locker is 141", False),
        ("My locker is 114", "My son's locker is 114", False),
        ("The code is aB3x", "The code is Ab3X", False),
        ("I booked under qwXZ", "I booked under QWxz", False),
        ("我的邀请码是abcd", "我的邀请码是ABCD", False),
        ("配置在/srv/App/conf里", "配置在/srv/app/conf里", False),
        ("I take tea and/or coffee", "I take tea AND/OR coffee", True),
        ("I have an iPhone", "I have an iphone", True),
        ("It was -5 outside", "It was 5 outside", False),
        ("I write C++", "I write C#", False),
    ],
)
def test_sameness(old, new, same):
    assert are_same([(old, new)]) == [same]


def test_without_the_base_model_the_cause_is_named(settings, tmp_path):
    settings.MEMORYHUB_CACHE, settings.MEMORYHUB_JUDGE_BASE = tmp_path, str(tmp_path / "missing")
    with pytest.raises(JudgesUnavailable) as refusal:
        get_judges()
    assert "missing" in refusal.value.cause and "missing" not in refusal.value.detail


@pytest.mark.parametrize("seed", range(5))
def test_every_part_gets_one_score_however_long_it_is(seed):
    random = Random(seed)
    words = ["rent", "工资", "7719", "🙂", "\u200b", "extraordinarily"]

    def text():
        return " ".join(random.choices(words, k=random.choice([1, 4, 150])))

    messages = [Parts.of([text() for _ in range(random.randint(1, 4))], latest) for latest in (False, True)]
    assert len(judge_meant(text(), text(), messages)) == sum(len(message.spans) for message in messages)
