"""The words beside a number, which tell a card or a phone from an order or a price."""

import re

REACH = 48

# Names of numbers that are not personal data.
_OTHER = (
    r"\b(?:orders?|invoices?|tracking|shipment|parcel|waybill|ticket|serial|sku|isbn|ean|upc|gtin|barcode|imei|ref"
    r"|reference|booking|confirmation|transaction|receipt|case|part|model|product|item|version|build|firmware|release"
    r"|timestamp|price|total|amount|costs?|budget|licen[cs]e|zip|postcode|po)\b"
    r"|订单|訂單|单号|單號|运单|快递|发票|流水|编号|編號|序列号|条码|货号|型号|版本|交易号|工单|金额|价格|预算|时间戳"
)
_UNIT = re.compile(
    r" ?(?:[元块万亿円%€£]|美元|(?:usd|eur|gbp|cny|rmb|dollars?|euros?|yuan|ms|km|kg|bytes)\b)", re.I | re.A
)


class Cue:
    """Words that name one kind of number."""

    def __init__(self, words: str) -> None:
        self._pattern = re.compile(f"(?P<own>{words})|{_OTHER}", re.IGNORECASE | re.ASCII)

    def before(self, text: str, start: int) -> bool | None:
        """True if the nearest naming word is this kind's, False if it names something else, None with neither."""
        words = list(self._pattern.finditer(text, max(0, start - REACH), start))
        if not words:
            return None
        if words[-1]["own"]:
            return True
        if _adjoins(text[words[-1].end() : start]):
            return False
        return True if any(word["own"] for word in words) else None


_LINK = re.compile(r"(?:[\s:#=.\"'(_-]|number|num|no|id|code|is|was|of|号码|号|號|是|为|為){0,12}", re.IGNORECASE)


def _adjoins(between: str) -> bool:
    """'Order no. 123' names the number; 'pay for the order with 123' does not."""
    return _LINK.fullmatch(between) is not None


def is_amount(text: str, start: int, end: int) -> bool:
    return text[max(0, start - 2) : start].rstrip().endswith(tuple("$€£¥￥")) or _UNIT.match(text, end) is not None
