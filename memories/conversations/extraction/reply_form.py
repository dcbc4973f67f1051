"""Tells a standing instruction by what it is made of, whatever its grammar: "Markdown please, 200 words max"."""

import re

from memories.conversations.extraction.cues.meanings import LANGUAGES
from memories.text.patterns import any_of, cue

_REPLY = any_of("repl(?:y|ies)|answers?|responses?|output|回复|回答|答复|答案|输出")
_EVERY_REPLY = f"(?:every|each|all(?: of)? your) {_REPLY}"
_COUNT = any_of(r"""
    (?:\d+|one|two|three|four|five|six|ten|a hundred) (?:words?|characters|sentences?|lines?|paragraphs?|bullets)
    [\d一二两三四五六七八九十百千]+ ?个?(?:字|句话?|行|段)
""")
_LIMIT = any_of("""
    max(?:imum)?|at most|under|within|below|(?:no more|less|fewer|no longer) than|or (?:less|fewer)|up to|tops
    limit(?:ed| yourself)?|最多|至多|不要?超过|别超过?|以内|之内|以下|控制在|限制?在?
""")
# How a reply can look.
_FORM = cue(f"""
    {LANGUAGES}|markdown|json|yaml|html|latex|plain text|bullet points?|bullets?|numbered lists?|tables?|headings?
    emojis?|jargon|(?:lower|upper) ?case|(?:si|metric|imperial) units
    short|brief|concise|terse|formal|casual|simple|friendly
    {_LIMIT}(?: of| to)? ?{_COUNT}|{_COUNT} ?{_LIMIT}|(?<=stick to ){_COUNT}|(?:answer|conclusion|summary) first
    纯文本|表格|列表|要点|分点|标题|表情|术语|敬语|[繁简]体字?|简[短洁]|口语化?|先[给说讲]结论
""")
# What makes the naming of a form an order.
_ORDER = cue(f"""
    {_REPLY}|{_LIMIT}|please|only|no|use|format(?:ted)?|stick to|keep|make sure|everything|respond|always|be
    请|都|全部|全程|只|用|不要|别|格式|保持|统一|先
""")
_GLUE = cue(f"""
    an?|the|and|or|in|as|to|of|with|for|(?:per|each|every)(?: time)?
    is|are|should|must|your(?:self)?|all|them|things|write|give me|then|thanks
    (?:where|when|if) possible|reasoning|details?|explanation|{_COUNT}|接下来|后面|之后|后续
    尽量|形式|方式|内容|原因|理由|细节|解释|谢谢|[的地和再就即行好可要写说讲夹带加吧哦了]
""")
# It speaks of all replies, or of the whole conversation.
_SCOPE = cue(f"""
    ^(?:please )?(?:start|begin|open|end|finish|close|put|add|include|keep|make|format|sign|i'd like|i want)
    ~ (?:.{{1,60}} )?{_EVERY_REPLY}
    ^{_EVERY_REPLY} (?:should|must|needs? to|has to|have to)
    (?:for the rest of|throughout|for the whole of|for all of) (?:this|our|the) (?:chat|conversation|session|thread)
    ^(?:one|ground) rules?(?=:)|^(?:always )?treat me (?:as|like)
    ^(?:请|你的?)?在?每一?[条个次]{_REPLY}|整个(?:对话|会话|聊天)|(?:接下来|后面|之后|后续)的?(?:{_REPLY}|对话|内容)[都全请]
""")
# A remark on the replies so far, or on someone's own.
_REMARK = cue("""
    was|were|got|gave|been|so far|thanks? (?:you )?for|^(?:i|we|my|our|he|she|they)(?!'d| would| want| need| prefer)
    ^(?:the|your) [a-z]+ (?:is|are)
    ^我(?!希望|要|想)|都[很太挺不没是]|过[。!]?$|(?<![就好行以])了[。!]?$
""")
_LETTERS = re.compile(r"[^\W_]")


def sets_reply_form(folded: str) -> bool:
    """Whether it says how all replies should be, or names a form and has no subject of its own to make it a task."""
    if _REMARK.search(folded):
        return False
    if _SCOPE.search(folded):
        return True
    if not (_FORM.search(folded) and _ORDER.search(folded)):
        return False
    for known in (_FORM, _ORDER, _GLUE):
        folded = known.sub(" ", folded)
    return not _LETTERS.search(folded)
