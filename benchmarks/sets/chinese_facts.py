"""Short Chinese facts about a user's circle and plans, with questions that need one, two or several of them.

The wording is model-written and the labels follow from how each question is built.
"""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from benchmarks.sets import Fact, Person, Question, Turn


@dataclass(frozen=True)
class Attribute:
    """Ways to state a value, to ask for it, and to point at someone by it. Each is a "|"-separated choice."""

    values: str
    states: str
    asks: str
    points: str


RELATIONS = "表哥|表妹|姑姑|舅舅|姐姐|弟弟|上司|下属|室友|房东|导师|邻居|师兄|侄女|同桌|教练|嫂子|合伙人"
SURNAMES, GIVEN_NAMES = (
    "赵钱孙李周吴郑冯陈蒋沈韩杨朱秦许何吕",
    "文博|思远|雅琴|国强|晓峰|雨桐|建华|子涵|海燕|志明|佳宁|一鸣",
)
CITIES = "杭州|成都|西安|青岛|厦门|长沙|昆明|沈阳|苏州|武汉|兰州|南宁|合肥|大连"
PEOPLE = [
    Attribute(
        "|".join(map(str, range(23, 62))),
        "{0}今年{1}岁。|{0}已经{1}岁了。",
        "{0}多大年纪？|{0}的年龄是多少？",
        "{0}岁的那个人",
    ),
    Attribute(
        CITIES, "{0}在{1}上班。|{0}的工作地点是{1}。", "{0}在哪个城市工作？|{0}在哪儿上班？", "在{0}工作的那个人"
    ),
    Attribute(CITIES, "{0}老家是{1}的。|{0}从小在{1}长大。", "{0}的家乡在哪里？|{0}是哪里人？", "家乡在{0}的那个人"),
    Attribute(
        "护士|律师|厨师|会计|飞行员|记者|建筑师|程序员|兽医|翻译|警察|摄影师",
        "{0}是一名{1}。|{0}干{1}这行好些年了。",
        "{0}的职业是什么？|{0}是做什么工作的？",
        "当{0}的那位",
    ),
    Attribute(
        "钓鱼|爬山|书法|下围棋|烘焙|滑雪|养花|打羽毛球|看话剧|集邮|骑行|弹古筝",
        "{0}一有空就去{1}。|{0}特别喜欢{1}。",
        "{0}有什么爱好？|{0}平时喜欢干什么？",
        "爱好是{0}的人",
    ),
    Attribute(
        "|".join(f"{month}月{day}日" for month in range(1, 13) for day in (3, 14, 26)),
        "{0}的生日是{1}。|{1}是{0}的生日。",
        "{0}哪天过生日？|{0}的生日是什么时候？",
        "{0}过生日的那个人",
    ),
    Attribute(
        "|".join(map(str, range(155, 190))),
        "{0}身高{1}厘米。|{0}个子有{1}cm。",
        "{0}有多高？|{0}的身高是多少？",
        "身高{0}厘米的人",
    ),
    Attribute(
        "高中|大专|本科|硕士|博士",
        "{0}是{1}学历。|{0}读到{1}毕业。",
        "{0}是什么学历？|{0}的教育程度如何？",
        "学历是{0}的那个人",
    ),
    Attribute(
        "|".join(str(13900000000 + 7654321 * step) for step in range(1, 13)),
        "{0}的手机号是{1}。|找{0}可以打{1}。",
        "{0}的电话是多少？|怎么联系{0}？",
        "电话是{0}的人",
    ),
]
EVENTS = "读书会|产品发布会|校友聚会|马拉松|摄影展|招聘会|音乐节|年度体检|技术沙龙|慈善义卖|客户答谢会|安全培训"
PLANS = [
    Attribute(CITIES, "{0}在{1}举行。|{0}的地点定在{1}。", "{0}在哪里办？|{0}的地点是哪儿？", "在{0}办的那个活动"),
    Attribute(
        "三十|八十|两百|五百|一千|六千",
        "{0}大概有{1}人参加。|{0}的规模是{1}人。",
        "{0}有多少人？|{0}规模多大？",
        "{0}人规模的活动",
    ),
    Attribute(
        "半天|两天|三天|五天|一周|两周",
        "{0}要持续{1}。|{0}前后一共{1}。",
        "{0}要办多久？|{0}持续多长时间？",
        "为期{0}的那个活动",
    ),
    Attribute(
        "50|120|260|380|600|900",
        "{0}的报名费是{1}元。|参加{0}要交{1}元。",
        "{0}要花多少钱？|{0}的费用是多少？",
        "收费{0}元的活动",
    ),
]
ASIDES = (
    "今天路上堵得厉害，差点迟到。|最近天气忽冷忽热的，也不知道穿什么。|刚才那杯咖啡有点苦。|这周事情真多，脑子都乱了。"
)


@dataclass
class _Topic:
    """A person or an event. Facts say who it is (`intro`) and give `values`, by attribute, under the same `labels`."""

    alias: str
    name: str
    intro: str
    attributes: list[Attribute]
    values: dict[int, str]
    labels: dict[int, str]
    by_name: set[int]


def generate_chinese_facts(seed: int = 1, people: int = 6) -> list[Person]:
    """Each statement is given both as a turn and as a fact, so that either path can be measured."""
    return [_person(random.Random(f"{seed}/{number}"), f"circle-{seed}-{number}") for number in range(people)]


def _pick(rng: random.Random, choices: str) -> str:
    return rng.choice(choices.split("|"))


def _person(rng: random.Random, name: str) -> Person:
    person, topics = Person(name), []
    names = zip(rng.sample(SURNAMES, 12), rng.sample(GIVEN_NAMES.split("|"), 12), strict=True)
    for relation, (surname, given) in zip(rng.sample(RELATIONS.split("|"), 12), names, strict=True):
        intro = _pick(rng, "我{0}叫{1}。|{1}是我的{0}。").format(relation, surname + given)
        topics.append(_describe(rng, person, f"我{relation}", surname + given, intro, PEOPLE))
    for event in rng.sample(EVENTS.split("|"), 8):
        topics.append(_describe(rng, person, event, event, f"我打算去参加{event}。", PLANS))
    _spread_over_sessions(rng, person)
    for _ in range(12):
        person.questions += [_simple(rng, topics), _bridge(rng, topics), _across(rng, topics[:12])]
    return person


def _say(person: Person, text: str) -> str:
    label = str(len(person.facts))
    person.facts.append(Fact((label,), text, datetime(2025, 3, 1, tzinfo=UTC) + timedelta(hours=len(person.facts))))
    return label


def _describe(
    rng: random.Random, person: Person, alias: str, name: str, intro: str, attributes: list[Attribute]
) -> _Topic:
    topic = _Topic(alias, name, _say(person, intro), attributes, {}, {}, set())
    for index in rng.sample(range(len(attributes)), len(attributes)):
        if name != alias and rng.random() < 0.3:
            topic.by_name.add(index)
        topic.values[index] = _pick(rng, attributes[index].values)
        subject = name if index in topic.by_name else alias
        topic.labels[index] = _say(person, _pick(rng, attributes[index].states).format(subject, topic.values[index]))
    return topic


def _spread_over_sessions(rng: random.Random, person: Person) -> None:
    """Half of the facts stay beside others on their topic; the rest come up at random."""
    places = {
        fact: index if rng.random() < 0.5 else rng.uniform(0, len(person.facts))
        for index, fact in enumerate(person.facts)
    }
    for index, fact in enumerate(sorted(person.facts, key=places.__getitem__)):
        at = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=index // 20, minutes=index)
        person.turns.append(Turn(fact.labels[0], f"day-{index // 20}", "user", fact.text, at))


def _simple(rng: random.Random, topics: list[_Topic]) -> Question:
    topic = rng.choice(topics)
    index = rng.choice(list(topic.values))
    subject = rng.choice([topic.alias, topic.name])
    evidence = {topic.labels[index]}
    if topic.name != topic.alias and (subject == topic.name) != (index in topic.by_name):
        evidence.add(topic.intro)
    aside = _pick(rng, ASIDES) + "对了，" if rng.random() < 0.3 else ""
    text = aside + _pick(rng, topic.attributes[index].asks).format(subject)
    return Question(text, frozenset(evidence), "multi-hop" if len(evidence) > 1 else "single-hop")


def _bridge(rng: random.Random, topics: list[_Topic]) -> Question:
    """Points at a topic by one of its values and asks for another."""
    while True:
        topic = rng.choice(topics)
        known, wanted = rng.sample(list(topic.values), 2)
        peers = [other for other in topics if other.attributes is topic.attributes]
        if sum(other.values[known] == topic.values[known] for other in peers) == 1:
            break
    evidence = {topic.labels[known], topic.labels[wanted]}
    if (known in topic.by_name) != (wanted in topic.by_name):
        evidence.add(topic.intro)
    subject = _pick(rng, topic.attributes[known].points).format(topic.values[known])
    return Question(_pick(rng, topic.attributes[wanted].asks).format(subject), frozenset(evidence), "multi-hop")


def _across(rng: random.Random, topics: list[_Topic]) -> Question:
    """Compares or counts over several people."""
    index, wording = rng.choice(
        [
            (0, "{0}，谁年纪最大？"),
            (6, "{0}，谁个子最高？"),
            (7, "{0}当中有几个读过研究生？"),
            (5, "{0}里谁在上半年过生日？"),
        ]
    )
    chosen = rng.sample(topics, rng.randint(2, 4))
    evidence = {topic.labels[index] for topic in chosen} | {
        topic.intro for topic in chosen if index not in topic.by_name
    }
    return Question(wording.format("、".join(topic.name for topic in chosen)), frozenset(evidence), "multi-hop")
