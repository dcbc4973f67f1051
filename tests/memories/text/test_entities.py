import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text.entities import SELF, find_entities, find_names, keys_in, name_key


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Lin depends on Project Atlas.", {"Lin": "thing", "Project Atlas": "project"}),
        ("Had tea with Dr. Okafor at the Bank of Ireland", {"Dr. Okafor": "person", "Bank of Ireland": "organisation"}),
        ("Rides a cargo bike on Mondays", {}),
        ("Collects Lego", {"Lego": "thing"}),
        ("Write to Sam@Example.org or call [PHONE]", {}),
        ("客户华东区项目预算约80万，决策人是张总。", {"华东区项目": "project", "张总": "person"}),
        ("我在字节跳动工作，住在杭州。", {"字节跳动": "organisation", "杭州": "place"}),
        ("打印机型号是XK-220", {"XK-220": "thing"}),
        ("周末常去图书馆学书法，方案是明天提交，项目总共100万", {}),
    ],
)
def test_names_and_kinds(text, names):
    assert {name.text: name.kind for name in find_entities(text).names} == names


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("Works at Acme Inc. and lives in Porto.", [(SELF, "works_at", "Acme Inc"), (SELF, "lives_in", "Porto")]),
        ("Atlas is run by Maria, who reports to Ken.", [("Maria", "leads", "Atlas"), ("Ken", "manages", "Maria")]),
        ("Maria is Lin's boss. She leads Borealis.", [("Maria", "manages", "Lin"), ("Maria", "leads", "Borealis")]),
        ("Heron depends on Kafka and Redis.", [("Heron", "depends_on", "Kafka"), ("Heron", "depends_on", "Redis")]),
        ("My sister Anna moved to Leeds.", [("Anna", "sibling_of", SELF), ("Anna", "lives_in", "Leeds")]),
        ("星河项目由王建国负责。", [("王建国", "leads", "星河项目")]),
        ("李娜是王伟的经理，她毕业于浙江大学。", [("李娜", "manages", "王伟"), ("李娜", "studied_at", "浙江大学")]),
        ("我家的猫叫咪咪", [("咪咪", "pet_of", SELF)]),
        ("I don't work at Initech.", []),
        ("Does Maria lead Atlas?", []),
        ("小林不负责星河项目", []),
    ],
)
def test_relations(text, relations):
    assert [(link.subject, link.predicate, link.object) for link in find_entities(text).relations] == relations


@pytest.mark.parametrize("text", ["Ken no longer works at Globex.", "王建国已经从华为公司离职了。"])
def test_a_relation_that_has_ended(text):
    [link] = find_entities(text).relations
    assert (link.predicate, link.ended) == ("works_at", True)


@pytest.mark.parametrize(
    ("text", "alias"),
    [
        ("Robert, also known as Bob, plays chess.", ("Robert", "Bob")),
        ("I bank with First Union Trust (FUT).", ("First Union Trust", "FUT")),
        ("王建国又叫老王。", ("王建国", "老王")),
    ],
)
def test_aliases(text, alias):
    assert find_entities(text).aliases == (alias,)


def test_spellings_of_a_name_share_a_key_that_a_query_finds():
    assert name_key("Project Atlas") == name_key("the ＡＴＬＡＳ project") == name_key("Atlas项目") == "atlas"
    assert name_key("Maria Santos") in keys_in("what does maria santos run?")
    assert name_key("星河项目") in keys_in("谁在管星河呢")


PIECES = [
    "Lin",
    "Project",
    " ",
    ". ",
    "'s ",
    "of",
    " runs ",
    " and ",
    "(",
    "王",
    "小林",
    "的",
    "负责",
    "项目",
    "《",
    "》",
    "İ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_every_name_is_in_the_text_and_every_relation_joins_names(text):
    found = find_entities(text)
    keys = {name_key(name) for name in find_names(text)} | {SELF}
    assert all(name.text in text[name.start : name.end] for name in found.names)
    assert all({name_key(link.subject), name_key(link.object)} <= keys for link in found.relations)
