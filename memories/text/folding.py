"""A plain form of text for rules to match, in which every character keeps its offset."""

_TRADITIONAL = (
    "們個這來時間歡愛對過號週禮後兩麼嗎請從開發問題說話為會議應該務經預決現歲點總車錯誤記電郵項專歲沒還裡號買學習飲興貓"
)
_SIMPLIFIED = (
    "们个这来时间欢爱对过号周礼后两么吗请从开发问题说话为会议应该务经预决现岁点总车错误记电邮项专岁没还里号买学习饮兴猫"
)
_FULL_WIDTH = {code: ord(chr(code - 0xFEE0).lower()) for code in range(0xFF01, 0xFF5F)}
_PLAIN = (
    _FULL_WIDTH
    | {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
    | str.maketrans("\u3000\xa0\t’‘" + _TRADITIONAL, "   ''" + _SIMPLIFIED)
)


def fold(text: str) -> str:
    """Lower-case ASCII, narrow full-width forms and simplify the commonest traditional characters, one for one."""
    return text.translate(_PLAIN)
