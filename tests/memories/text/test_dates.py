from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.dates import find_periods, has_time_expression, is_when_question
from memories.text.sentences import split_clauses, split_sentences

# A Friday in Shanghai, while it is still Thursday 29 February in UTC.
SAID = datetime.fromisoformat("2024-03-01T00:30+08:00")


@pytest.mark.parametrize(
    ("text", "named", "first", "length"),
    [
        ("I repotted the fern yesterday", "yesterday", "2024-02-29", 1),
        ("the day before yesterday", "day before yesterday", "2024-02-28", 1),
        ("我上周三去了医院", "上周三", "2024-02-21", 1),
        ("三天前到的", "三天前", "2024-02-27", 1),
        ("上个月搬家", "上个月", "2024-02-01", 29),
        ("上个月15号", "上个月15号", "2024-02-15", 1),
        ("下周一交", "下周一", "2024-03-04", 1),
        ("去年夏天", "去年夏天", "2023-06-01", 92),
        ("去年年底", "去年年底", "2023-12-01", 31),
        ("半年前", "半年前", "2023-09-01", 30),
        ("在２０２３年５月７日", "２０２３年５月７日", "2023-05-07", 1),
        ("二〇二三年十二月", "二〇二三年十二月", "2023-12-01", 31),
        ("截止2024-06-30前", "2024-06-30", "2024-06-30", 1),
        ("on 7 May 2023", "7 May 2023", "2023-05-07", 1),
        ("on 7 May, 2023", "7 May, 2023", "2023-05-07", 1),
        ("May 7th, 2023?", "May 7th, 2023", "2023-05-07", 1),
        ("in May 2023", "May 2023", "2023-05-01", 31),
        ("back in June", "June", "2023-06-01", 30),
        ("last spring", "last spring", "2023-03-01", 92),
        ("last Friday", "last Friday", "2024-02-23", 1),
        ("last weekend", "last weekend", "2024-02-24", 2),
        ("a couple of days ago", "a couple of days ago", "2024-02-28", 1),
        ("twenty-one days ago", "twenty-one days ago", "2024-02-09", 1),
        ("since 2019", "2019", "2019-01-01", 365),
        ("25/12/2023", "25/12/2023", "2023-12-25", 1),
        ("due Q3 2024", "Q3 2024", "2024-07-01", 92),
    ],
)
def test_a_period_is_resolved_in_the_speakers_own_offset(text, named, first, length):
    [period] = find_periods(text, SAID)
    assert text[slice(*period.span)] == named
    assert period.start == datetime.fromisoformat(f"{first}T00:00+08:00")
    assert (period.end - period.start).days == length


@pytest.mark.parametrize(
    "text",
    ["port 8080", "it may rain", "version 2024.1.2.3", "30 February 2023", "每周三开会", "以前天天跑", "in 2000 words"],
)
def test_lookalikes_are_not_dates(text):
    assert find_periods(text, SAID) == []


def test_a_date_with_no_year_can_point_either_way():
    assert find_periods("5月7日", SAID)[0].start.year == 2023
    assert find_periods("5月7日", SAID, future=True)[0].start.year == 2024


def test_time_expressions_and_when_questions():
    assert all(map(has_time_expression, ["I went last week", "for three years", "我最近在学琴", "上周三"]))
    assert not any(map(has_time_expression, ["I may go", "port 8080", "我喜欢书法"]))
    assert all(map(is_when_question, ["When did Ana move?", "How long ago was it", "我什么时候去的杭州"]))
    assert not any(map(is_when_question, ["What did I eat when I was ill?", "我的预算是多少"]))


def test_sentences_and_clauses():
    text = "Dr. Wu paid $1,200.50 for v1.2, and I signed it. 预算约80万，决策人是张总。"
    assert len(split_sentences(text)) == 2
    assert [span.of(text) for span in split_clauses(text)] == [
        "Dr. Wu paid $1,200.50 for v1.2",
        "I signed it.",
        "预算约80万",
        "决策人是张总。",
    ]


PIECES = [
    "last ",
    "May ",
    "31",
    "2023",
    "年",
    "月",
    "日",
    "上",
    "周",
    "十",
    "前",
    " days ago",
    "-",
    ". ",
    "，",
    "İ",
    "\n",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.datetimes(timezones=st.just(UTC)))
def test_spans_are_ordered_and_inside_any_text(text, reference):
    periods = find_periods(text, reference)
    assert all(period.start < period.end for period in periods)
    for spans in ([period.span for period in periods], split_sentences(text), split_clauses(text)):
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert edges == sorted(edges)
