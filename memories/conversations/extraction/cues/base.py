"""The cues that the rules need from a language. All of them match folded text."""

from dataclasses import dataclass
from re import Pattern

from memories.conversations.extraction.candidates import Reason


@dataclass(frozen=True, slots=True)
class Cues:
    # Words at the head of a clause that carry no fact: fillers, "remember that", "I was wrong".
    filler: Pattern[str]
    remember: Pattern[str]
    correction: Pattern[str]
    # A clause that can stand alone, one that needs the next, and one that leans on what came before.
    opener: Pattern[str]
    subordinate: Pattern[str]
    pronoun: Pattern[str]
    # A clause with no subject of its own ("...and work at Acme", "住在杭州"), and the person that it inherits.
    bare_predicate: Pattern[str]
    person: Pattern[str]
    # A named piece of work, and an attribute that belongs to it when it follows in the same sentence.
    topic: Pattern[str]
    attribute: Pattern[str]
    # The group `old` is a value that the speaker takes back. A denial comes with the text that replaces its match.
    denials: tuple[tuple[Pattern[str], str], ...]
    replacement: Pattern[str]

    question: Pattern[str]
    hypothetical: Pattern[str]
    request: Pattern[str]
    # A request after which the message is material to work on, not the speaker's own words.
    payload: Pattern[str]
    off_record: Pattern[str]
    transient: Pattern[str]
    social: Pattern[str]
    hedge: Pattern[str]
    # Words that small talk is made of. A clause with nothing else in it says nothing.
    chatter: Pattern[str]
    # Feelings and abstractions, which need something concrete beside them; and a vow or a word to the listener.
    vague: Pattern[str]
    aside: Pattern[str]

    instruction: Pattern[str]
    one_off: Pattern[str]
    # Tried in order; the first that matches gives the reason for keeping.
    kinds: tuple[tuple[Reason, Pattern[str]], ...]
    # The statement is about the speaker or their circle; or about their work; or it ascribes something to something.
    personal: Pattern[str]
    work: Pattern[str]
    predicate: Pattern[str]
    # The grammar of a habit, a state or a life event, which makes even a short statement worth keeping.
    lasting: Pattern[str]
    # The opening of a general truth, or of a pick among options just offered.
    generic: Pattern[str]
    past: Pattern[str]
    future: Pattern[str]
    fix: Pattern[str]
    # The assistant reporting what it did or found, and the assistant guessing, offering or merely acknowledging.
    report: Pattern[str]
    guess: Pattern[str]
    # A question of the assistant's, and the statement that a bare answer to it makes.
    prompts: tuple[tuple[Pattern[str], str], ...]
