"""Words a statement as a memory that can be read alone. The speaker's own words are kept wherever they can be."""

import re

from memories.conversations.extraction.figures import without_denial
from memories.text.folding import fold
from memories.text.patterns import cue

_LEAD_IN = re.compile(r"(?:[*•-] +|\d{1,2}[.)] +)?(?:(?:and|but|also|btw|by the way),? +|(?:对了|另外|顺便说一下),)?")
_SPEAKER = re.compile(r"(?:I|We)\b(?!')")
# The second verb of "I live in Leeds and work at Acme".
_VERB = re.compile(r"(?:am|have|live|work|like|love|hate|prefer|own|drive|speak|study|teach|play|use|take|keep) ")
_PROJECT = re.compile(
    r"[^,。是在]{2,14}?(?:项目|合同|订单|工程)|(?<!\w)(?!the |our |my |this |a )[\w-]+ (?:project|deal)\b"
)
_OF_A_PROJECT = cue("""
    ^(?:预算|决策人|负责人|联系人|对接人|项目经理|截止|交付|工期|金额|报价|甲方)
    ^the (?:budget|deadline|decision[ -]maker|owner|lead|sponsor|contact|client)
""")


def worded(statement: str, sentence_so_far: str = "") -> str:
    """A statement that was cut from the middle of a sentence takes its subject from the start of it."""
    lead_in = _LEAD_IN.match(fold(statement))
    text = without_denial(statement[lead_in.end() if lead_in else 0 :]) or statement
    if (speaker := _SPEAKER.search(sentence_so_far)) and _VERB.match(text):
        return f"{speaker[0]} {text}"
    if _OF_A_PROJECT.match(fold(text)) and (project := _PROJECT.search(fold(sentence_so_far))):
        name = sentence_so_far[project.start() : project.end()]
        return f"{name}: {text}" if name.isascii() else f"{name}的{text}"
    first_word = text.partition(" ")[0].replace("'", "")
    return (
        text[0].upper() + text[1:] if first_word.isascii() and first_word.isalpha() and first_word.islower() else text
    )


def with_question(question: str, answer: str) -> str:
    return f"{question} — {answer}"
