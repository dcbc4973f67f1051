"""A request for all of something: this conversation, or all that is known of the speaker."""

import re

from memories.conversations.extraction.shortlist import ONE_STRETCH
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.requests import Request
from memories.conversations.forgetting.targets import Reach, Targets, all_of, everything
from memories.models import Message
from memories.text.patterns import cue

_ALL_ABOUT_ME = cue("""
    (?:everything|all|what(?:ever)?|anything)(?: that)? you(?:'ve| have)?(?: [a-z]+)? (?:about|on|of) me
    (?:everything|all) about me|all (?:of )?my (?:data|memories|information|info|details)
    everything (?:that )?i(?:'ve| have)? ever (?:told you|said|shared)(?= ?[,.!]|$| except)
    关于我的(?:所有|一切|全部)?(?:信息|记忆|东西|事情?|资料)?(?:全|都|统统|[,.。!]|$)
    我的(?:所有|一切|全部)(?:信息|记忆|资料|数据)
""")
_ALL_I_SAID = cue("""
    everything (?:that )?i(?:'ve| have)? said(?= ?[,.!]|$| so far| except)
    我刚?说过?的(?:话|全部)?[全都]
""")
_ALL_I_TOLD = cue("everything (?:that )?i(?:'ve| have)? (?:told you|shared)(?= ?[,.!]|$| so far| except)")
_EVERYTHING = re.compile("|".join(words.pattern for words in (_ALL_ABOUT_ME, _ALL_I_SAID, _ALL_I_TOLD)))
_THIS_CHAT = cue("""
    (?:this|today's|the current|(?:the|our)(?= whole| entire))(?: whole| entire)?
    ~ (?:chat|conversation|convo|session|thread)
    (?:这[次个段轮回]|本次|今天的|整[个段])的?(?:对话|聊天|会话)(?:记录)?
""")
_SWEEPING = re.compile(f"{_EVERYTHING.pattern}|{_THIS_CHAT.pattern}")
# "Drop it from what you know about me" speaks of everything, and asks for one thing.
_OUT_OF = re.compile(r"\b(?:from|out of|off|in|among) $|从$")
_FROM_NOW = cue(
    "from (?:now|here)|rest of|going forward|when|after|once|until|接下[来去]|[以之往]后|结束|[聊说问]完|开始"
)
_STARTS_OVER = cue("instead|start(?:ing)? (?:over|again|afresh|fresh)|from scratch|重新|重来|从头")
_NARROWS = cue("^(?:only|just|about|regarding)|i mean|只|就是|我是说|就行")
_ONLY = cue("only|just|next|stays?|[只仅]")
_ERASES = cue("forget|delete|erase|wipe|clear|remove|[删忘清]")


def swept(reach: Reach, message: Message, request: Request) -> Targets | None:
    """None if it is no such request."""
    if not _is_sweeping(request):
        return None
    chat = reach.messages().filter(session=message.session_id)
    if any(_THIS_CHAT.search(clause.text) for clause in request.clauses):
        return None if request.says(_FROM_NOW) else all_of(chat)
    # "Forget everything I said, let's start over" takes back a plan, and not a life.
    if request.says(_ALL_I_SAID) or any(_STARTS_OVER.search(one.text) for one in request.clauses):
        sitting = chat.filter(created_at__gt=message.created_at - ONE_STRETCH)
        if not request.says(_ALL_ABOUT_ME) and sitting.filter(role="user").exists():
            return all_of(sitting)
    states_more = any(one.lasting and not (one.asks or one.keeps) for one in request.clauses)
    return everything(reach) if request.scope.earlier >= 0.5 and not states_more else None


def erases_the_chat(request: Request) -> bool:
    """To delete "this conversation" is about what has been said, and leaves the turns to come on the record."""
    return request.says(_THIS_CHAT) and request.says(_ERASES) and not request.says(_FROM_NOW)


def _is_sweeping(request: Request) -> bool:
    """Only if it names nothing: "all my information about the divorce" is not everything."""
    asks = " ".join(one.text for one in request.asking if one.asks or _SWEEPING.search(one.text))
    *before, _ = _EVERYTHING.split(asks)
    rest = wording.EXCEPT.sub(" ", _SWEEPING.sub(" ", asks))
    if not _SWEEPING.search(asks) or any(map(_OUT_OF.search, before)):
        return False
    narrowing = (one.text for one in request.clauses if _NARROWS.search(one.text) and not one.keeps)
    names = any(wording.topics_of(_SWEEPING.sub(" ", text)) for text in (rest, *narrowing))
    # "That is for this chat only" and "delete it from this chat" are each about one thing.
    return not names and bool(before or not (wording.POINTS_BACK.search(rest) or _ONLY.search(rest)))
