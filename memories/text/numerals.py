"""Small whole numbers written as digits, English words or Chinese numerals."""

_ENGLISH = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ENGLISH_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH_NUMBERS = {word: value for value, word in enumerate(_ENGLISH.split())} | {
    word: 20 + 10 * step for step, word in enumerate(_ENGLISH_TENS.split())
}
_CHINESE_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
_CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000}


def read_number(text: str) -> int | None:
    """The value of "42", "forty-two", "四十二" or "二〇二四"; None for anything else."""
    if not 0 < len(text) <= 24:
        return None
    if text.isdecimal():
        return int(text)
    words = text.lower().replace("-", " ").split()
    if words and all(word in ENGLISH_NUMBERS for word in words):
        return sum(ENGLISH_NUMBERS[word] for word in words)
    if all(char in _CHINESE_DIGITS for char in text):
        return int("".join(str(_CHINESE_DIGITS[char]) for char in text))
    return _read_chinese(text)


def _read_chinese(text: str) -> int | None:
    total = digit = 0
    for char in text:
        if char in _CHINESE_DIGITS:
            digit = _CHINESE_DIGITS[char]
        elif char in _CHINESE_UNITS:
            total, digit = total + (digit or 1) * _CHINESE_UNITS[char], 0
        else:
            return None
    return total + digit
