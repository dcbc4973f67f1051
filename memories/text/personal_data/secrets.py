"""API keys, tokens, private keys, passwords and PINs: by their issuers' prefixes, or by the name they are given."""

import re
from collections.abc import Iterator

_PREFIXED = re.compile(
    r"(?<![0-9A-Za-z_-])(?:"
    r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"  # OpenAI, Anthropic and those that copy them
    r"|(?:sk|rk)_(?:live|test)_\w{10,}|whsec_[\w+/=]{20,}"  # Stripe, Standard Webhooks
    r"|gh[pousr]_[0-9A-Za-z]{20,}|github_pat_\w{22,}|glpat-[\w-]{20,}"
    r"|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{20,}"  # Slack
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}(?!\w)|LTAI[0-9A-Za-z]{12,24}(?!\w)|AKID[0-9A-Za-z]{32}(?!\w)"  # AWS, Alibaba, Tencent
    r"|AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"  # Google
    r"|(?:hf|npm|gsk|mh|shpat|dop_v1)_[0-9A-Za-z]{30,}|pypi-[\w-]{50,}|SG\.[\w-]{16,64}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"  # JSON Web Token
    r")",
    re.ASCII,
)
# The body runs to the closing line, or as far as it looks like a key when that line was cut off.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----)){0,16000}-----END [A-Z ]{0,30}-----|(?:\s{1,4}[0-9A-Za-z+/=]{16,})*)"
)
_IN_URL = re.compile(r"://[^\s/:@]{0,64}:(?P<value>[^\s/@]{1,128})@")
_IN_HEADER = re.compile(r"\b(?:Bearer|bearer|(?i:authorization):? {0,2}Basic) (?P<value>[\w.~+/-]{12,}=*)", re.ASCII)

_PASSWORD = r"pass(?:word|wd|phrase|code)|pwd|密码|密碼|口令"
_KEY = (
    r"(?:api|access|secret|private|auth|app)[ _-]?(?:key|token|secret)|client[ _-]?secret"
    r"|(?:refresh|session|bearer)[ _-]?token|密钥|密鑰|秘钥|令牌"
)
_NAMED = re.compile(
    rf"(?<!1)(?:(?P<password>{_PASSWORD})|{_KEY}|token|secret)(?![a-z])"
    r"(?:(?: (?:for|to|of|on|at)(?: [\w.@'-]{1,30}){1,4}?)?(?P<verb> (?:is|was)(?: now| still)?:? | to )"
    r"|\\?[\"']? {0,3}(?P<sign>[:=]>?) {0,3}"
    r"| ?(?P<chinese>就?是|为|為|改成了?|改为|设为|设置为|设成|换成了?):? ?| ?)"
    r"(?:\\?[\"'`“‘「](?P<quoted>[^\"'`”’」\\\n]{1,128})\\?[\"'`”’」]|(?P<bare>[!#-&(-+\--~]{3,512}))",
    re.IGNORECASE | re.ASCII,
)
# A short run of digits is a secret only where it is called one. A chip's pins and India's postcodes are not.
_CODE_NAME = (
    r"(?<![a-z])(?:(?:(?-i:PIN)|(?<=my )pin|(?<=card )pin|(?<=new )pin|(?<=atm )pin|(?<=_)pin"
    r"|pin(?= is| was| for (?:my|our) |[:=\"]))(?: code| number)?|pin (?:code|number)|otp|cv[vc]2?"
    r"|(?:verification|security|one[ -]time|2fa|mfa|auth[a-z]{0,10}|recovery|backup|login|unlock|sms)[ _]code)(?![a-z])"
    r"|pin ?[码碼]|验证码|驗證碼|校验码|动态码|安全码|解锁码"
)
_DIGITS = r"(?<![\w.#-])(?P<value>\d{3,4}[ -]\d{3,4}|\d{3,10}|\d(?:[ -]\d){3,7})(?![\w%]|[.:/-]\d|,\d{3}\b)"
_CODES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?:{_CODE_NAME})(?:(?: (?:for|of|on|from|they|i)(?: [\w'-]{{1,30}}){{1,4}}?)?"
        rf"(?: (?:is|was)(?: now| still)?|'s| to)|[\"']? ?[:=]|就?是|[为為]|改[成为]了?|设[为成])?:? ?[\"'“]?{_DIGITS}",
        rf"{_DIGITS} ?(?:(?:is|was) (?:my|the|your|our)(?: [a-z]{{1,12}}){{0,2}} |就?是[我你您]?[^\x00-\x7f。]{{0,6}})"
        rf"(?:{_CODE_NAME}|{_PASSWORD}|pin(?![a-z]))",
    )
]
_OTHER_PIN = re.compile(r"gpio|arduino|header|connector|postal|address|deliver|district|引脚", re.IGNORECASE)
_LABEL = re.compile(rf"(?:{_PASSWORD}|{_KEY}|(?:^|client.|webhook.)secret|^authorization)\Z", re.IGNORECASE)
_TOKEN_LABEL = re.compile(r"token\Z", re.IGNORECASE)
_STAND_IN = re.compile(r"\[\w+\]?|<.*>|\$\{?[A-Z_]+\}?|\{\{.*|[*x•.]+|null|none|true|false|(?:os|process)\.env.*", re.I)
# What is said about a password, as opposed to the password.
_REMARK = re.compile(
    r"\w+(?:ed|ing|ly|ble|ten|less|ive)|wrong|incorrect|invalid|correct|right|weak|strong|long|short|secure|insecure"
    r"|safe|unsafe|secret|private|empty|blank|lost|stolen|reset|fine|good|okay|different|same|simple|easy|hard|complex"
    r"|valid|unknown|gone|here|there|what|that|this|below|above|broken|optional|mandatory|necessary|important|string"
    r"|temporary|unique|random|hidden|known|mine|yours|ready|again|default|current|date|lower|upper|stale",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.!;]?(?:[,\"'。\n]|\Z)|[.!;] | (?:and|but|so|if|please)\b")


def find_secrets(text: str) -> Iterator[tuple[int, int]]:
    for pattern in (_PRIVATE_KEY, _PREFIXED):
        yield from (match.span() for match in pattern.finditer(text))
    for match in _IN_URL.finditer(text):
        if not _STAND_IN.fullmatch(match["value"]):
            yield match.span("value")
    for match in _IN_HEADER.finditer(text):
        if _looks_random(match["value"]):
            yield match.start("value"), match.start("value") + len(match["value"].rstrip("."))
    for match in (match for pattern in _CODES for match in pattern.finditer(text)):
        is_pin = "pin" in match[0].lower()
        around = text[max(match.start() - 40, 0) : match.end()]
        if not (is_pin and (len(match["value"]) < 4 or _OTHER_PIN.search(around))):
            yield match.span("value")
    position = 0
    while named := _NAMED.search(text, position):
        span = _named_value(text, named)
        if span:
            yield span
        position = span[1] if span else named.start() + 2


def is_labelled_secret(label: str, value: str) -> bool:
    """Whether a value stored under this name, as in `{"db_password": ...}`, is a secret as a whole."""
    if not label or not value.strip() or _STAND_IN.fullmatch(value):
        return False
    label = label[-40:]
    return bool(_LABEL.search(label) or (_TOKEN_LABEL.search(label) and len(value) >= 16 and _looks_random(value)))


def _named_value(text: str, match: re.Match[str]) -> tuple[int, int] | None:
    group = "quoted" if match["quoted"] else "bare"
    value = match[group] if match["quoted"] else re.sub(r"(?:[.;:)}\]\\?]{1,8})\Z", "", match["bare"])
    start, end = match.start(group), match.start(group) + len(value)
    linked = match["verb"] or match["sign"] or match["chinese"]
    if len(value) < 3 or _STAND_IN.fullmatch(value) or value.startswith(("http://", "https://")):
        return None
    if not match["password"]:
        found = len(value) >= (12 if linked else 20) and _looks_random(value)
    elif not linked:
        found = len(value) >= 6 and value[0].isalnum() and any(character.isdigit() for character in value)
    elif match["quoted"] or not re.fullmatch(r"[A-Za-z][a-z]*(?:[-'][a-z]+)?!?", value):
        found = len(value) >= 4
    else:
        # A plain word is the password only if it ends the clause: "is swordfish." but not "is too short".
        alone = match["chinese"] or match["sign"] == "=" or _CLAUSE_END.match(text, end)
        found = bool(alone) and len(value) >= 5 and match["verb"] != " to " and not _REMARK.fullmatch(value.rstrip("!"))
    return (start, end) if found else None


def _looks_random(value: str) -> bool:
    if " " in value or not re.search("[A-Za-z]", value):
        return False
    return bool(re.search("[0-9]", value)) or len(re.findall("[a-z][A-Z]", value)) >= 4
