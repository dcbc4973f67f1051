"""Long chats about a software project, in which settings are stated, discussed at length, and later changed.

A question asks for a setting, and its evidence is the message that changed it last. The wording is model-written.
"""

import random
from datetime import UTC, datetime, timedelta

from benchmarks.sets import Person, Question, Turn

# What it is called, what else it is called, its values, and how someone asks for it.
SETTINGS = [
    (
        "the connection pool size",
        "the database pool",
        "10|25|40|64",
        "How many connections does the database pool allow?",
    ),
    (
        "the session cache TTL",
        "session expiry in Redis",
        "5 minutes|20 minutes|2 hours|45 minutes",
        "How long do sessions stay cached?",
    ),
    (
        "the search API latency",
        "search response time",
        "820ms|430ms|250ms|190ms",
        "What is the response time of the search API?",
    ),
    (
        "unit test coverage",
        "coverage of the test suite",
        "61%|74%|83%|92%",
        "What percentage of the code do my unit tests cover?",
    ),
    (
        "the first release deadline",
        "the launch date",
        "April 4|April 18|May 2|May 23",
        "When is the first release due?",
    ),
    (
        "the API rate limit",
        "request throttling",
        "60 per minute|200 per minute|500 per minute",
        "How many API requests a minute are allowed?",
    ),
    ("the Docker image size", "the container build", "1.4GB|780MB|310MB|220MB", "How big is my Docker image?"),
    (
        "the monthly hosting budget",
        "our cloud spend cap",
        "$150|$320|$480|$900",
        "What is my budget for hosting each month?",
    ),
    (
        "the upload size limit",
        "the attachment cap",
        "5MB|20MB|50MB|100MB",
        "What is the largest file that users can upload?",
    ),
    ("the number of queue workers", "background worker count", "2|6|12|16", "How many workers process the job queue?"),
    (
        "the access token lifetime",
        "JWT expiry",
        "15 minutes|1 hour|8 hours",
        "After how long does an access token expire?",
    ),
    (
        "the backup schedule",
        "the database dump job",
        "weekly|nightly|every 6 hours|hourly",
        "How often is the database backed up?",
    ),
    ("the log retention period", "log cleanup", "7 days|30 days|90 days", "For how long do we keep logs?"),
    (
        "the CI pipeline duration",
        "build time on CI",
        "26 minutes|14 minutes|8 minutes",
        "How long does the CI pipeline take to run?",
    ),
    ("the webhook retry count", "redelivery of webhooks", "3|5|8|10", "How many times is a failed webhook retried?"),
    ("the frontend bundle size", "the JavaScript payload", "2.1MB|940KB|520KB", "How large is the frontend bundle?"),
]
OPENINGS = [
    "I'm working on the {part} today and I keep running into odd behaviour under load.",
    "Spent the morning refactoring the {part}, mostly splitting big functions and adding type hints.",
    "My teammate reviewed the {part} and left a pile of comments about error handling.",
    "I want to get the {part} into shape before the demo.",
    "",
]
STATES = [
    "Right now {name} is {value}.",
    "For context, I have {name} at {value}.",
    "We started with {value} for {name}.",
]
CHANGES = [
    "By the way, {name} is now {value}.",
    "After yesterday's work {name} went to {value}.",
    "We talked it over and settled on {value} for {name}.",
    "I've updated things so that {name} comes to {value}.",
    "I'm trying to keep everything stable with {name} at {value}.",
]
MENTIONS = [
    "Could {name} have anything to do with it?",
    "How should I monitor {name} in production?",
    "What do other teams usually do about {name}, and how would I document it?",
]
CLOSINGS = [
    "Can you review this and suggest improvements?",
    "What would you check first?",
    "Please show me a cleaner way to structure it, with proper logging.",
    "How do I write a test for that?",
]
PARTS = "billing module|login flow|report exporter|admin dashboard|notification service|order importer|search page"
CODE = """```python
def handle_{slug}(request, retries={number}):
    config = load_config("{slug}")
    for attempt in range(retries):
        try:
            return client.send(request, timeout=config.timeout)
        except TimeoutError:
            logger.warning("attempt %s failed", attempt)
    raise ServiceUnavailable("{slug}")
```"""
ADVICE = [
    "Start by measuring {name} before and after each change, so that you know which one mattered.",
    "A common mistake is to tune {name} in isolation, when the real bottleneck is somewhere in the {part}.",
    "Keep {name} in configuration and not in code, and give staging the same value as production.",
    "Many teams choose something like {other} for {name}, but it depends on your traffic.",
    "Add an alert on {name}, and write down in the runbook what to do when it fires.",
    "Wrap external calls in a small helper with a timeout, and log the request id with each failure.",
    "Split the {part} into a thin handler and a service function, which makes it much easier to test.",
    "Use fixtures for the slow set-up, and mock only the network boundary.",
    "Roll the change out behind a flag, watch the error rate for a day, then remove the old path.",
    "Check the indexes on the tables that the {part} reads, since a missing one often looks like a timeout.",
]


def generate_technical_chats(seed: int = 1, people: int = 3) -> list[Person]:
    return [_person(random.Random(f"{seed}/{number}"), f"project-{seed}-{number}") for number in range(people)]


def _person(rng: random.Random, name: str) -> Person:
    person, script = Person(name), []
    for setting in SETTINGS:
        values = rng.sample(setting[2].split("|"), rng.randint(2, 3))
        steps = [(STATES, values[0]), *((CHANGES, value) for value in values[1:])]
        script += [
            (place, setting, *step) for place, step in zip(sorted(rng.random() for _ in steps), steps, strict=True)
        ]
        script += [(rng.random(), setting, MENTIONS, "") for _ in range(4)]
    latest = {}
    for _, setting, wordings, value in sorted(script, key=lambda line: line[0]):
        if wordings is CHANGES:
            latest[setting[3]] = str(len(person.turns))
        _exchange(rng, person, setting, rng.choice(wordings), value)
    person.questions = [Question(text, frozenset({label}), "update") for text, label in latest.items()]
    return person


def _exchange(rng: random.Random, person: Person, setting: tuple[str, ...], wording: str, value: str) -> None:
    part = rng.choice(PARTS.split("|"))
    words = {"part": part, "slug": part.replace(" ", "_"), "number": rng.randint(2, 9), "value": value}
    words |= {"name": setting[rng.random() < 0.3], "other": rng.choice(setting[2].split("|"))}
    asked = [rng.choice(OPENINGS), wording, CODE if rng.random() < 0.4 else "", rng.choice(CLOSINGS)]
    answered = [f"{number}. {line}" for number, line in enumerate(rng.sample(ADVICE, 7), 1)]
    if value and rng.random() < 0.5:
        answered.insert(0, "With {name} at {value}, here is what I would do.")
    for role, lines, joint in (("user", asked, " "), ("assistant", [*answered, CODE], "\n")):
        position = len(person.turns)
        at = datetime(2025, 2, 3, tzinfo=UTC) + timedelta(days=position // 40 * 7, minutes=position)
        text = joint.join(filter(None, lines)).format(**words | {"name": setting[0]} if role == "assistant" else words)
        person.turns.append(Turn(str(position), f"week-{position // 40}", role, text, at))
