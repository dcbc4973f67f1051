"""A request for all of something: this conversation, an earlier one, or all that is known of the speaker."""

from datetime import timedelta

from memories.conversations.extraction.shortlist import ONE_STRETCH
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.requests import Request
from memories.conversations.forgetting.targets import Reach, Targets, all_of, everything
from memories.models import Message
from memories.text.patterns import cue

# The chances from which a request is taken to be for a conversation, and for everything.
WHOLE, EVERYTHING = 0.7, 0.85
SINCE_YESTERDAY = timedelta(days=2)

_NAMES_THE_CHAT = cue("chat|conversation|convo|session|thread|here|today|对话|会话|聊|今天")
# "Forget all you know, you are a pirate now" says nothing of the speaker.
_OF_THEM = cue("i|me|my|mine|memor(?:y|ies)|slate|profile|我|记忆|用户")
_ONE_MATTER = cue("that|it|这件?事|这话|此事")
_THAT_DAY = cue("then|talked|discussed|night|evening|session|chat|conversation|那[天晚次些]|对话|聊天?|[的话]")
_ABOUT = cue("about|关于|的.{1,8}事")
_LAST_CHAT = cue("(?:last|previous) (?:conversation|chat|session)|上[次回]的?(?:对话|聊天)")
_YESTERDAY = cue("yesterday|last night|昨")
_LATER = cue("from (?:now|here)|rest of|going forward|when|after|once|until|接下[来去]|[以之往]后|结束|[聊说问]完")
_ERASES = cue("forget|delete|erase|wipe|clear|remove|scrub|[删忘清]")


def swept(reach: Reach, message: Message, request: Request) -> Targets | None:
    """None if it is no such request."""
    # The judge may take a flustered "delete it, delete it!" for one, so its words must agree.
    breadth, is_total = request.breadth, request.says(wording.TOTAL)
    if breadth.all >= EVERYTHING and is_total and request.says(_OF_THEM):
        return everything(reach)
    is_that_day = breadth.day >= WHOLE or request.says(_LAST_CHAT)
    naming = [*request.asks, *(one for one in request.told if _ABOUT.search(one.text))]
    if is_that_day and not wording.topics_of(_THAT_DAY.sub(" ", " ".join(one.text for one in naming))):
        return _last_sitting(reach, message, request)
    names_it = request.says(_NAMES_THE_CHAT) and not request.says(_ONE_MATTER)
    if breadth.chat + breadth.all < WHOLE or not (is_total or names_it):
        return None
    chat = reach.messages().filter(session=message.session_id)
    if names_it:
        return all_of(chat)
    # A session may last for years, and "forget all that, let's start over" is about the matter in hand.
    sitting = all_of(chat.filter(created_at__gt=message.created_at - ONE_STRETCH))
    return sitting or _last_sitting(reach, message, request)


def only_erases(request: Request) -> bool:
    """To delete "this conversation" leaves the turns to come on the record."""
    return request.breadth.chat + request.breadth.all >= WHOLE and request.says(_ERASES) and not request.says(_LATER)


def _last_sitting(reach: Reach, message: Message, request: Request) -> Targets:
    """All that the speaker said when they last talked before this conversation."""
    own, lately = reach.messages().filter(role="user"), message.created_at - ONE_STRETCH
    before = own.exclude(session=message.session_id, created_at__gt=lately)
    if any(_YESTERDAY.search(clause.text) for clause in request.clauses):
        before = before.filter(created_at__gt=message.created_at - SINCE_YESTERDAY)
        before = older if (older := before.filter(created_at__lte=lately)).exists() else before
    if not (last := before.order_by("-created_at").first()):
        return Targets()
    return all_of(before.filter(session=last.session_id, created_at__gt=last.created_at - ONE_STRETCH))
