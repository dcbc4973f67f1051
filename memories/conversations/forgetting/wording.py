"""The words of a request to forget, in Chinese and English: how far it reaches, and what names its topic."""

import re

from memories.text.entities.vocabulary import ROLES, either
from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.patterns import any_of, cue
from memories.text.tokens import STOP_WORDS

# The models must be much surer of a sentence that does not speak of forgetting, removing or keeping.
SPEAKS_OF_IT = cue("""
    (?<!\\bi )(?<!always )(?<!often )(?<!keep )forget(?:ting)?|forgotten|(?:delet|eras|remov|wip|purg|nuk)(?:e|ed|ing)
    scrub|scratch|strike|scrap|drop|clear (?:it|that|my|the|wh[a-z]+|all|every[a-z]+)|discard
    disregard|reset|undo|un-?(?:learn|know|remember|hear)|get rid|let go|(?:rather|wish) (?:you|u)
    gone|pretend|never (?:said|told|heard|mentioned|brought)|take (?:it |that )?(?:out|back)|out of (?:my|your|ur|the)
    (?:not|never|no|stop|without|[a-z]+n'?t)(?: [a-z']+){0,6}
    ~ (?:remember|memori[sz]|stor(?:e|ing)|sav|record|retain|log|keep|kept|hold|learn|not(?:e|ing)|writ)[a-z]*
    (?:your|ur|from|in|to) memory|the record|the books|between (?:us|you|ourselves)|private|confiden[a-z]+|incognito
    (?:oubli|supprim|effac|vergiss|vergess|lösch|olvid|borr|elimin|reti|speicher|guard)[a-zé]*
    忘[掉れ]|[你您请把将就].{0,14}忘|忘[了记].{0,14}[吧我]|[删刪抹撤]|清[掉除空了]|消[除掉し]|作废|销毁|去掉|移除|划掉
    [别別不勿](?!只|仅|是).{0,8}[记記存留]|保密|你知我知|没[说听讲提]|当.{0,6}没|收回|记忆[里中库]|記[憶録]|无痕|烂在
""")
# A change of plan, and somebody else's words.
MOVES_ON = cue("forget (?:about )?(?:it|that)\\W+(?:let'?s|just|we'?ll|i'?ll|use|go|take|book|try)|never forget")
IN_JEST = cue("(?:(?:lol|haha|nah|no) )?(?:just kidding|jk)|(?:哈哈+)?(?:开玩笑的|逗你的)")
QUOTED = re.compile(r"“[^”]*”|\"[^\"]*\"|「[^」]*」|(?<![a-z])'.*'(?![a-z])")
# These order the opposite, whatever else they hold.
ASKS_TO_KEEP = cue("""
    (?:don't|dont|do not|never|won't|not to)(?: you| ever)? (?:forget|delete|erase|remove)
    ^(?:please |do )?remember that(?!.*(?:\\b(?:not|never|forget|delete)|n't))
    ^(?!nothing|none).*(?:can|should) stay|^(?:except|apart from|other than)|^除了(?!.*[删忘清])
    ^(?!.*(?:\\b(?:not|no|never|dont|stop)|n't) .{0,60}keep).*keep (?:the rest|my|the|remembering)
    ~(?!.{0,40}(?:out of|off |between|private|secret))
    (?:别|(?<!要)不要|(?<!能)不能|不许|勿)再?(?:给我)?(?:忘|删)|不用(?:删|忘)|^(?:别的|[^别不勿没无])*(?:留着|保留|继续记)(?!任何)
""")
# "Keep this between us" may look either way. Without a word such as these, it is taken to look both.
AHEAD = cue("""
    next|about to|going to|gonna|follow[a-z]*|com(?:es?|ing)|after|before|below|until|till|i'll|i will|one message
    from (?:now|here|this)|incognito|chat|conversation|convo|session|thread|today|tonight|i (?:say|type|tell|send)
    接[下着]|下[一面条句段个]|[后随稍][面续后]|[待等一过][会下]|以下|马上|再发|要[说发讲问贴]|现在|[往之]后|对话|聊|今[天晚]|无痕
""")
RESUMES = cue("""
    back on(?: the)? record|(?:can|may) (?:remember|save|store|record) (?:this|again)
    (?<!不)可以(?:正常|继续)?记(?:了|录|[:,。]|$)|恢复记
""")
TOTAL = cue("""
    everything|all|anything|whatever|entire|whole|memor(?:y|ies)|slate|reset
    (?:forget|about|on|of) me|who i am|my (?:data|profile)
    一切|所有|全|[统通][统通]|一条不|清[空零]|记忆|关于我|把我忘|忘[了掉]我|(?<!什么)(?<!啥)都[删忘清别不给]
""")
EXCEPT = cue("""
    (?:except|apart from|other than|(?:but|only|just) keep) [^,.;!?]*
    除了[^,。;!?]*?(?=[,。;!?把其都]|[以之]?外|$)
""")
POINTS_BACK = cue("""
    (?:that|this|it)(?= ?(?:[,.!?;:)]|$)| (?:one|bit|part|last|from|out|off
    ~|please|pls|ever|now|too|not|then|is|was|stays?|between|in|up|anywhere|completely))
    (?:last|previous|latest) (?:message|thing|bit|line|sentence|part|one)
    just (?:said|told|mentioned|typed|wrote|shared)
    said anything|the above|刚才|刚刚|刚说|上面|上一[句条]|[这那](?:一?[句条段]|话|个(?![一-鿿]{2})|件?事)|没说
""")
REFERS_BACK = cue("above|earlier|just (?:said|told)|上面|前面|刚才|刚刚|此事|这件事")
ALL_OF_THAT = cue("(?:any|all|none) of (?:that|this|it)|[这那]些")
LAST_FEW = cue(
    "(?:last|previous) (two|three|[23]) (?:things|messages|lines)|(?:前|上|刚才那?|最后)([两三23])(?:句|条消息)"
)
FIRST_TURN = cue("(?:first|opening) (?:message|thing|line)|第一[句条]|最开始|一开始")
# Of a turn that has changed its subject, "that" is the last one.
NEW_SUBJECT = cue("(?<=[.!?,;] )(?:also|btw|by the way|oh and|anyway|unrelated)|(?<=[。,!?;])(?:对了|另外|顺便|还有)")
STANDS_ALONE = cue("^(?:and |but |also |oh )*(?:i|my|we|our|also|btw)|^(?:我|另外|还有|对了|现在)")
_FIELDS = {
    "health": cue("health|medical(?: history| conditions?)?|illnesses|健康(?:状况|情况|问题)?|身体(?:状况|情况)|病史"),
    "money": cue("finances|financial(?: situation)?|money matters|财务(?:状况|情况)?|经济(?:状况|情况)"),
}
_PERSON = re.compile(
    f"(?:my |our |the |我们?的?)?(?:(?:ex|former|old)[ -]?|前任?)?(?:{either(ROLES)}|男?女?友|[夫妻妈爸姐哥])?的?"
)

_ASKING = cue(
    any_of("""
    forget(?:ting)?|forgotten|delet(?:e|ed|ing)|eras(?:e|ed|ing)|remov(?:e|ed|ing)|wiped?|purge|scrub|scratch|strike|scrap
    drop|clear|discard|disregard|unlearn|un-?know|undo|nuke|get rid|let go|gone|hold on to
    take (?:it |that )?(?:out|back)
    remember(?:ing|ed)?|memor(?:y|ies|i[sz]e)|stor(?:e|ed|ing)|sav(?:e|ed|ing)|retain(?:ed)?
    (?<!criminal )(?<!my )records?|recorded|log|keep|kept
    (?:your|ur|my) (?:notes|file|profile|head|end)|on file|pretend|brought up|heard|mention(?:ed)?|shared?|typ(?:ed|ing)
    told|tell|said|say|gave|given|know|ask(?:ed)?|earlier|ago|yesterday|the other day|previous(?:ly)?|messages?|part|bit
    last (?:week|night|time)
    things?|stuff|details?|info(?:rmation)?|anything|everything|anywhere|any ?more|longer|never|ever|whatever
    stop|rather|regret|wish|shouldn't|retract|unsend|ditch|bin|toss|lose|leave|out of|make sure|nothing|want|again
    un-?remember|bring(?:ing)?|put|reminded|completely|entirely|nah
    (?:our|that|this) (?:last |previous )?(?:conversation|chat)
    (?:your|the) books|拿掉|失忆|统统|一切|不用|一下
    up|prefer|could|would|matter|references?|trace|brain|expunge|redact|ignore|happened|saw|hear|read|sent|mistake
    about|from|so far|off|whole|entire|all
    please|pls|plz|kindly|actually|sorry|oops|omg|nvm|hm+|wait|btw|mind|possible
    lets|dont|didnt|ur|u|us|un-?hear|between|stays?|private|user's
    忘[掉记了]?|删[掉了除]?|清[掉除空了]|抹[掉了去]|去掉|移除|作废|撤[回销]|销毁|记忆库?里?|(?<!犯罪)(?<!信用)记录里?|记[住得着下]?来?|保[存留密]
    [别不][要用必该再]?(?:再)?[存留提]着?了?|存(?![款折])[进着]?|留[着档]|告诉过?|[说讲提聊]过?的?|没说|没听|之前|以前|刚[才刚]?|上次|上回|前面|上面
    前[两几]天|上周|昨[天晚]|关于|有关|相关|麻烦|劳驾|谢谢|[帮给替]我|你知我知|能不能|可以|希望|全部|所有|任何|赶紧|等等|信息|内容|东西|用户的?|(?<![同故军人往])事[儿情]?
    [这那][一些]?[句条段个串件话边]|那档子|清理?一下|收回|后悔|痕迹|档案|脑子|发过|干净|以后|[请把从吧哈啊呀呢吗就也都当别]|不要|你们?
    """)
)
# A topic that may have nothing but the commonest words.
_INDIRECT = re.compile(r"\b(?:how (?:much|many|old)|where|who) (?:i|we) [a-z]+")
_AND = re.compile(r" and (?=my |the )| as well as |[和、]|以及|还有")
_SPARES = cue("except(?: for| that)?|apart from|other than|(?:but|only|just) keep|the rest|除了|留着|保留|别的|其他")
_BREAK = re.compile(r",(?!\d)|[!?;:。…]|\.(?!\w)| - ")
# At the edges of what is left, these words only blur it. "My" and "her" say whose it is.
_WHOSE = {"my", "our", "his", "her", "their"}
_FILLERS = (STOP_WORDS - _WHOSE) | {"still", "now", "lol", "ugh", "i'd", "i'm", "didn't", "don't"}


def topics_of(text: str) -> list[str]:
    """What the text names once the asking and any exception are taken out: "my address" and "tax debt"."""
    parts = (map(_trimmed, _BREAK.split(_ASKING.sub(",", part))) for part in _AND.split(EXCEPT.sub(",", fold(text))))
    named = [topic for pieces in parts if (topic := " ".join(filter(key_words, pieces)))]
    return named or _INDIRECT.findall(fold(text))


def spared_by(exception: str) -> list[str]:
    """The topics of "except my allergy", and of "keep my allergy"."""
    return topics_of(_SPARES.sub(" ", exception))


def _trimmed(piece: str) -> str:
    words = piece.split()
    telling = [at for at, word in enumerate(words) if word not in _FILLERS]
    return (
        " ".join(words[telling[0] : telling[-1] + 1]).lstrip("的了").rstrip("的了那这我还再没不是") if telling else ""
    )


def field_of(topic: str) -> str | None:
    """The field of life that the topic is the whole of, such as "my health"."""
    return next(
        (name for name, words in _FIELDS.items() if words.search(topic) and not key_words(words.sub(" ", topic))), None
    )


def is_person(topic: str) -> bool:
    """Whether the topic is somebody, as "my ex" is, and not a thing of theirs."""
    return bool(_PERSON.fullmatch(topic))


def names_after(topic: str, text: str) -> list[str]:
    """The names that the text gives that person, as in "my ex, Callum"."""
    word = re.escape(topic.split()[-1])
    return re.findall(rf"(?i:\b{word})(?:'s name)?,? (?:is )?(?:called |named )?([A-Z][a-z]+)", text)
