"""Numbers with a checksum or a fixed form: payment cards, IBANs, Chinese resident IDs and US SSNs."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache

from stdnum import luhn, numdb
from stdnum.cn import ric
from stdnum.iso7064 import mod_97_10

from memories.text.personal_data.cues import Cue, is_amount

# \b does not match between a digit and a Chinese character, hence the look-arounds.
_START = r"(?<![0-9A-Za-z])(?<![0-9][.])"
_END = r"(?![0-9A-Za-z])(?![.][0-9])"

_CARD = re.compile(
    r"(?<![0-9])(?<![0-9][.])"
    r"(?:[0-9]{12,19}|[0-9]{4}(?P<gap>[ .-]| - |  )[0-9]{4,6}(?:(?P=gap)[0-9]{1,6}){1,3})" + _END
)
_CARD_CUE = Cue(r"\b(?:cards?|cc|visa|master ?card|amex|maestro|unionpay|credit|debit|pan)(?![a-z])|卡|银联|銀聯")
# Issuers' prefixes with their usual lengths. One number in ten passes Luhn's check, so it is not enough alone.
_ISSUED = re.compile(
    r"4(?:.{12}|.{15}|.{18})"  # Visa
    r"|(?:5[1-5]|2[2-7]).{14}"  # Mastercard, Mir
    r"|3[47].{13}"  # American Express
    r"|3[0689].{12}"  # Diners Club
    r"|35.{14}|(?:2131|1800).{11}"  # JCB
    r"|6.{15,18}|(?:81|95).{14,17}"  # Discover, UnionPay, RuPay
    r"|(?:50(?:18|20|38)|5893|6304|6759|676[1-3]|0604).{8,15}|5[06-8].{14,17}"  # Maestro
)


def find_cards(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := _CARD.search(text, position):
        end = _card_end(text, match)
        if end:
            yield match.start(), end
        position = end or match.start() + 4


def _card_end(text: str, match: re.Match[str]) -> int | None:
    """Where the card ends. A last short group may be the expiry or the security code instead."""
    start, gap = match.start(), match["gap"]
    groups = match[0].split(gap) if gap else [match[0]]
    for count in range(len(groups), max(len(groups) - 2, 0), -1):
        digits, end = "".join(groups[:count]), start + len((gap or "").join(groups[:count]))
        if not 12 <= len(digits) <= 19 or len(set(digits)) == 1 or not luhn.is_valid(digits):
            continue
        if count < len(groups) and count < 4 and len(groups[1]) == 4:
            continue
        cue = _CARD_CUE.before(text, start)
        if is_amount(text, start, end) or cue is False:
            return None
        if cue or (_ISSUED.fullmatch(digits) and not _inside_identifier(text, start, end)):
            return end
    return None


def _inside_identifier(text: str, start: int, end: int) -> bool:
    """Part of a code, a UUID, a path or an international phone number."""
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    return bool(re.search(r"[A-Za-z+]$|[0-9A-Za-z][_/-]$", before) or re.match(r"[_-][0-9A-Za-z]", after))


_IBAN = re.compile(r"(?<![0-9A-Za-z])(?=([A-Za-z]{2}[0-9]{2}(?:[ -]?[0-9A-Za-z]){11,30}))")


def find_ibans(text: str) -> Iterator[tuple[int, int]]:
    for match in _IBAN.finditer(text):
        # The words that follow a spaced IBAN look like more of it, so its country says where it ends.
        pattern = _iban_pattern(match[1][:2].upper())
        found = pattern and pattern.match(text, match.start())
        if found and mod_97_10.is_valid(re.sub("[ -]", "", found[0][4:] + found[0][:4])):
            yield found.span()


@cache
def _iban_pattern(country: str) -> re.Pattern[str] | None:
    structure = numdb.get("iban").info(country)[0][1].get("bban")
    if not structure:
        return None
    length = sum(map(int, re.findall("[0-9]+", structure)))
    return re.compile(rf".{{4}}(?:[ -]?[0-9A-Za-z]){{{length}}}(?![0-9A-Za-z])")


_RESIDENT_ID = re.compile(
    rf"(?<![0-9])[1-9][0-9]{{5}}[ -]?(?:19|20)[0-9]{{2}}[ -]?[0-9]{{4}}[ -]?[0-9]{{3}}[0-9Xx]{_END}"
)
_OLD_RESIDENT_ID = re.compile(rf"{_START}[1-9][0-9]{{14}}{_END}")
_RESIDENT_CUE = Cue(r"身[份分][证證](?:件?[编編][号號])?|[证證]件(?:[编編][号號])?|\b(?:identity|resident|id card)\b")


def find_resident_ids(text: str) -> Iterator[tuple[int, int]]:
    """Checks the date and the checksum, but not the region: regions come and go."""
    for match in _RESIDENT_ID.finditer(text):
        number = re.sub("[ -]", "", match[0]).upper()
        valid = ric.calc_check_digit(number) == number[17] and _is_date(number[6:14])
        if valid and _RESIDENT_CUE.before(text, match.start()) is not False:
            yield match.span()
    for match in _OLD_RESIDENT_ID.finditer(text):
        if _is_date(f"19{match[0][6:12]}") and _RESIDENT_CUE.before(text, match.start()):
            yield match.span()


def _is_date(digits: str) -> bool:
    try:
        date(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    except ValueError:
        return False
    return True


_SSN = re.compile(
    rf"{_START}(?<![0-9A-Za-z]-)(?!000|666)[0-9]{{3}}(?P<gap>[ .-]?)(?!00)[0-9]{{2}}(?P=gap)(?!0000)[0-9]{{4}}"
    rf"{_END}(?!-[0-9A-Za-z])"
)
_SSN_CUE = Cue(r"\b(?:ssn|ss#|social security|social(?= is| number|:))|社会安全|社會安全|社安|社保号")


def find_ssns(text: str) -> Iterator[tuple[int, int]]:
    """Nine digits count in the form 123-45-6789, or when they are called an SSN."""
    for match in _SSN.finditer(text):
        cue = _SSN_CUE.before(text, match.start())
        if cue or (cue is None and match["gap"] == "-" and match[0][0] != "9"):
            yield match.span()
