"""Questions made of a chat's own words. People often ask by words that they remember, and written sets seldom do."""

import random
import re
from collections import Counter

from benchmarks.sets import Person, Question
from memories.text.tokens import STOP_WORDS

FORMS = ("What did {} say about {}?", "What is {}'s {}?", "How did {} describe the {}?", "Why did {} {}?")
# A word is worth asking by if at most this many turns have it.
TELLING = 25


def cloze_questions(person: Person, count: int) -> list[Question]:
    """Each asks for one turn, by a word or two of its own and as many from the turns just before it."""
    rng, questions = random.Random(person.name), []
    words = [sorted(set(re.findall(r"[a-z]{4,}", turn.text.lower())) - STOP_WORDS) for turn in person.turns]
    turns_with = Counter(word for each in words for word in each)
    words = [[word for word in each if 1 < turns_with[word] <= TELLING] for each in words]
    places = [place for place in range(2, len(words)) if len(words[place]) > 2 and words[place - 1]]
    for place in rng.sample(places, count):
        turn, before = person.turns[place], words[place - 1] + words[place - 2]
        chosen = rng.sample(words[place], rng.randint(1, 2)) + rng.sample(before, min(rng.randint(1, 2), len(before)))
        text = rng.choice(FORMS).format(turn.name, " ".join(dict.fromkeys(chosen)))
        questions.append(Question(text, frozenset([turn.label]), "cloze"))
    return questions
