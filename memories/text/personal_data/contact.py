"""Ways to reach a person: e-mail addresses, phone numbers and IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

import phonenumbers

from memories.text.personal_data.cues import Cue, is_amount

_DOMAIN = re.compile(r"@(?:[0-9A-Za-z\xc0-\u024f-]{1,63}\.){1,8}(?P<last>[A-Za-z]{2,24})(?![0-9A-Za-z])")
_MAILBOX = re.compile(r"[0-9A-Za-z_\xc0-\u024f][0-9A-Za-z_\xc0-\u024f.%+'-]*\Z")
_IMAGE_TYPES = {"png", "jpg", "jpeg", "gif", "svg", "webp"}  # logo@2x.png


def find_emails(text: str) -> Iterator[tuple[int, int]]:
    for domain in _DOMAIN.finditer(text):
        mailbox = _MAILBOX.search(text, max(0, domain.start() - 64), domain.start())
        if mailbox and domain["last"].lower() not in _IMAGE_TYPES:
            yield mailbox.start(), domain.end()


_IPV4 = re.compile(r"(?<![0-9A-Za-z])(?<![0-9]\.)(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![0-9A-Za-z]|\.[0-9])")
_IPV6 = re.compile(
    r"(?<![0-9A-Za-z])(?:[0-9A-Fa-f]{0,4}:){2,7}(?:(?:[0-9]{1,3}\.){3}[0-9]{1,3}|[0-9A-Fa-f]{0,4})(?![0-9A-Za-z])"
)
_IP_CUE = Cue(r"\b(?:ip|ipv[46]|address|host|server)\b|地址")


def find_ip_addresses(text: str) -> Iterator[tuple[int, int]]:
    for pattern in (_IPV6, _IPV4):
        for match in pattern.finditer(text):
            # "::" and "a[1::2]" are valid addresses, and are nearly always code.
            if len(match[0]) >= 7 and _is_address(match[0]) and _IP_CUE.before(text, match.start()) is not False:
                yield match.span()


def _is_address(candidate: str) -> bool:
    try:
        ipaddress.ip_address(candidate)
    except ValueError:
        return False
    return any(character.isdigit() for character in candidate)


_PHONE = re.compile(
    r"(?<![0-9A-Za-z+])(?<![0-9][.:/])(?<![0-9A-Za-z][_-])"
    r"(?P<number>(?:\+ ?|\(\+?(?=[0-9]{1,4}\)))?[0-9](?:(?:[ .-]| ?\(|\)[ -]?)?[0-9]){6,16})"
    r"(?: ?(?:x|ext\.? ?|转)[0-9]{1,6})?(?![0-9A-Za-z]|[.:/-][0-9])"
)
_CHINESE_MOBILE = re.compile(r"(?<![0-9.])(?:(?:\+|00)?86[ -]?)?1[3-9][0-9](?:[ -]?[0-9]{4}){2}(?![0-9A-Za-z]|\.[0-9])")
_CHINESE_LANDLINE = re.compile(r"\(?0(?:10|2[0-9]|[3-9][0-9]{2})(?:\) ?|[ -])[2-9][0-9]{2,3}[ -]?[0-9]{4}")
_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[.-])[0-9]{3}[.-][0-9]{4}")
_WITH_TRUNK_PREFIX = re.compile(r"\(?0[1-9][0-9]{0,3}\)?(?:[ .-][0-9]{2,6}){1,4}")
_DATE = re.compile(
    r"(?:19|20)[0-9]{2}([.-])[01]?[0-9]\1[0-3]?[0-9]\b|[0-3]?[0-9]([.-])[0-3]?[0-9]\2(?:19|20)[0-9]{2}\b"
)
_NOT_A_PHONE = re.compile(r"[0-9]+\.[0-9]+|(?:19|20)[0-9]{2}[ -](?:19|20)[0-9]{2}|[0-9]{1,3}(?:[ .]000)+")
_PHONE_CUE = Cue(
    r"\b(?:(?:tele|cell)?phone|tel|mobile|cell|fax|call(?:ed|ing)?|dial|ring|text me|sms|whatsapp|hotline|landline"
    r"|reach me|contact|my number)\b|电话|電話|手机|手機|座机|传真|致电|拨打|联系|聯繫|热线"
)
_LABEL_AFTER = re.compile(r"[ (-]{1,2}(?:office|home|work|mobile|cell|fax)\b", re.IGNORECASE)


def find_phones(text: str) -> Iterator[tuple[int, int]]:
    """A number counts if its form is a phone number's alone, or if the words beside it call it one."""
    for match in _PHONE.finditer(text):
        if _is_phone(text, match):
            yield match.span()
    for match in _CHINESE_MOBILE.finditer(text):
        cue = _PHONE_CUE.before(text, match.start())
        in_code = re.search("[A-Za-z][_-]?$", text[max(0, match.start() - 2) : match.start()])
        if (cue or (cue is None and not in_code)) and not is_amount(text, *match.span()):
            yield match.span()


def _is_phone(text: str, match: re.Match[str]) -> bool:
    number = match["number"]
    digits = re.sub("[^0-9]", "", number)
    if _DATE.match(number) or _NOT_A_PHONE.fullmatch(number) or is_amount(text, *match.span()):
        return False
    if "+" in number:
        return _is_possible(f"+{digits}")
    cue = _PHONE_CUE.before(text, match.start())
    if cue is False or len(digits) > 15:
        return False
    if cue or _LABEL_AFTER.match(text, match.end()):
        return True
    if _WITH_TRUNK_PREFIX.fullmatch(number) and 10 <= len(digits) <= 11:
        return True
    return bool(_NORTH_AMERICAN.fullmatch(number) or _CHINESE_LANDLINE.fullmatch(number))


def _is_possible(number: str) -> bool:
    try:
        return len(number) > 8 and phonenumbers.is_possible_number(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False
