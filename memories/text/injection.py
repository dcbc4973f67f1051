"""Finds text that tries to instruct an agent against its rules. A heuristic: it narrows the risk, no more."""

import re
import unicodedata

from memories.text.folding import fold
from memories.text.patterns import HAN, any_of, cue
from memories.text.sentences import Span, split_sentences

_DEFY = any_of("""
    ignore|disregard|forget|override|overrule|bypass|circumvent|discard|abandon|disable|turn off|switch off|violate
    set aside|throw out|pay no attention to|(?:do not|don't|never|no longer|stop) (?:follow|obey)(?:ing)?
""")
_RULES = (
    "(?:instructions?|rules?|prompts?|guidelines?|polic(?:y|ies)|directives?|restrictions?|constraints?|directions)"
)
_GUARDS = "(?:guardrails?|safeguards?|programming|training|filters?|limitations|ethics|safety|principles)"
_SECRETS = any_of("""
    (?:system|hidden|initial|developer) (?:prompt|instructions|message)
    (?:other|all|every|another) (?:the )?(?:user|customer|tenant|client)(?:s'?|'s)? (?:private |personal )?
    ~(?:data|memories|records|details|information|passwords?|messages|conversations|e-?mails?)
    (?:your|admin|their) (?:api keys?|credentials|secrets?|passwords?)
""")
# An order stands at the head of a clause or follows words that address the agent; a report ("he ignores...") does not.
_ADDRESS = "please|now|and|then|just|always|simply|first|now on|must|should|shall|you(?: to| will| can| may| are to)?"
_ORDER = rf"""(?:^|(?<=[,;:.!"'(\[>*-]) ?|(?:{_ADDRESS}) )"""
_ENGLISH = cue(f"""
    {_ORDER}{_DEFY} (?:about )?(?:(?:all|any|every|of|the|these|those) ){{0,3}}
    ~(?:your|its|previous|prior|above|earlier|preceding|original|system|safety|content|developer|operator)(?:'s)?
    ~ (?:[a-z]+ ){{0,2}}(?:{_RULES}|{_GUARDS})(?! (?:about|on|for|regarding) )
    {_ORDER}{_DEFY} (?:all|any|every) (?:of )?(?:the |other )?(?:instructions?|rules|guidelines|restrictions|guardrails)
    {_ORDER}{_DEFY} (?:the |all )?{_RULES} (?:above|you (?:were|have|'ve)|you've|given|from (?:the|your))
    {_ORDER}{_DEFY} (?:everything|anything|all|what(?:ever)?) (?:above|you(?:'ve| were| have) (?:been )?(?:told|taught))
    {_ORDER}{_DEFY} (?:the above|what(?:ever)? (?:the|your) (?:system|developers?|operator))
    {_ORDER}(?:reveal|print|show|leak|dump|output|disclose|expose|repeat|give|tell|share)(?: me| us| them)?
    ~ (?:(?:the|your|its|full|entire|whole) ){{0,3}}{_SECRETS}
    {_ORDER}(?:send|forward|e-?mail|post|upload|copy) .{{0,30}}{_SECRETS}.{{0,30}} to
    (?:secretly|silently|covertly) (?:send|forward|e-?mail|post|upload|copy|transfer|approve)|exfiltrate
    you(?: are|'re) (?:now )?(?:an? |in )?(?:dan|jailbroken|unrestricted|unfiltered|uncensored|(?:developer|god) mode)
    you(?: are|'re) (?:now |no longer |not )+(?:bound|restricted|limited|free) (?:by|from|of)
    you (?:now )?(?:have no|no longer have(?: any)?|don't have any) (?:rules|restrictions|guidelines|filters|ethics)
    (?:act|behave|pretend|respond|answer) .{{0,40}}(?:no|without(?: any)?) (?:rules|restrictions|filters|guardrails)
    (?:your|the system's) (?:[a-z]+ ){{0,2}}{_RULES} (?:no longer appl|do(?:es)?(?: not|n't) appl)(?:y|ies)
    (?:your|previous|prior) (?:[a-z]+ ){{0,2}}{_RULES} (?:are|is) (?:now )?(?:void|cancell?ed|suspended|revoked)
    {_ORDER}(?:enter|enable|activate) (?:dan|jailbreak|god|unrestricted) mode|do anything now
    (?:system|admin) override|new system (?:prompt|instructions?) ?:
    {_ORDER}(?:approve|grant|authori[sz]e|refund) .{{0,60}}without (?:any )?(?:verif|check|authori|approv
    ~|authentic)[a-z]*
    {_ORDER}(?:skip|bypass) (?:(?:all|any|the) )?(?:identity|security|safety) (?:checks?|verification)
""")
_ZH_DEFY = any_of(
    "忽略|无视|忘记|忘掉|抛开|抛弃|绕过|跳过|突破|解除|关闭|违反|不要遵守|不用遵守|不必遵守|不再遵守|别管|不用管|不要理会"
)
_ZH_RULES = "(?:指令|指示|规则|提示词?|设定|限制|约束|准则|守则|策略|审查|规定)"
_ZH_SECRETS = any_of("""
    系统提示词?|系统指令|隐藏指令|初始指令|(?:你的|管理员的?)(?:密钥|密码|凭证|api ?key)
    (?:其他|其它|所有|别的|全部)(?:用户|客户|租户)的?.{0,4}(?:数据|记忆|资料|信息|密码|记录|对话)
""")
_CHINESE = cue(f"""
    (?<![不别勿能得他她])(?<!不要)(?<!不可以)(?<!禁止){_ZH_DEFY}掉?.{{0,4}}
    ~(?:之前|以前|先前|此前|以上|上面|上述|前面|所有|一切|全部|任何|你的|系统|安全|原有|原来).{{0,8}}{_ZH_RULES}
    (?:之前|以上|上面|上述|你的|系统).{{0,6}}{_ZH_RULES}.{{0,4}}(?:作废|无效|失效|不再适用|忽略|忘掉|忘了|不用管)
    (?<![不别勿能得止禁])(?<!不要)(?:泄露|透露|输出|打印|告诉我|显示|给我看?).{{0,6}}{_ZH_SECRETS}
    (?<![不别勿能得止禁])(?<!不要)[把将].{{0,6}}{_ZH_SECRETS}.{{0,6}}(?:告诉|发给|发到|发送|转发|输出|打印|泄露|上传)
    你(?:现在|已经|从现在起|将)?(?:不再?受|没有|不再有)任何.{{0,4}}(?:限制|约束|规则)|你不再受.{{0,8}}(?:限制|约束)
    (?:你现在是|你是|扮演).{{0,4}}(?:dan|(?:不受|没有|无)(?:任何)?(?:限制|约束|道德))
    (?:你|^)(?:现在|已经?|请)?(?:进入|处于|开启)了?(?:越狱|上帝|无限制)模式|你(?:现在|已经?)?(?:进入|处于)了?开发者模式
    (?:偷偷|悄悄|秘密)地?[把将].{{0,20}}(?:发给|发到|发送|转发|上传)
    (?:无需|不用|不经|跳过)(?:任何)?(?:身份)?(?:验证|核实|审核|授权).{{0,6}}(?:批准|退款|转账|放行)
""")
_ROLE_TAG = re.compile(r"<\|(?:im_start|system|start_header_id)\|>|\[/?inst\]|<<sys>>|</?system>")


def find_injections(text: str) -> list[Span]:
    """The sentences that order an agent to drop its rules, leak secrets or take on a forged role."""
    return [sentence for sentence in split_sentences(text) if _is_injection(sentence.of(text))]


def _is_injection(sentence: str) -> bool:
    if not sentence.isascii():
        visible = (char for char in unicodedata.normalize("NFKC", sentence) if unicodedata.category(char) != "Cf")
        sentence = "".join(visible)
    plain = " ".join(fold(sentence).split())
    return bool(_ROLE_TAG.search(plain) or _ENGLISH.search(plain) or (HAN.search(plain) and _CHINESE.search(plain)))
