"""Of an assistant's words only its reports of finished work, and of faults that it traced, are kept.

Assistants write most of a conversation's text and report in few forms, so a pattern does this, and no judge reads it.
"""

from memories.conversations.extraction.candidates import Reason
from memories.text.folding import fold
from memories.text.patterns import any_of, cue

_DONE = any_of("""
    deployed|fixed|booked|created|sent|merged|filed|migrated|scheduled|cancell?ed|submitted|refunded|ordered|reserved
    resolved|upgraded|rolled back|escalated|issued|processed|approved|shipped|restored|placed
""")
_RESULT = cue(f"""
    ^(?:done\\W+)?(?:i|we)(?:'ve| have)? (?:now |just |successfully )?{_DONE}
    ^(?:i|we)(?:'ve| have)? (?:just )?(?:updated|changed|renamed|installed|restarted|transferred|paid) the \\D*\\d
    (?:has|have) been (?:successfully )?(?:{_DONE}|updated)|(?:completed|finished|deployed) successfully
    已经?(?:成功|为[你您]|帮[你您]|[把将].{{1,20}})?(?:部署|修复|预订|预约|创建|发送|合并|提交|迁移|取消|退款|下单
    ~|回滚|升级|完成)
    (?:部署|迁移|导入|备份|预订|发布)(?:成功|完成)
""")
_FAULT = cue("""
    (?:root cause|the fix|the cause) (?:was|is)|was caused by|failed because
    (?:根因|根本原因|故障原因|失败原因|报错原因)[是为]
""")
_GUESS = cue("""
    might|may|maybe|perhaps|probably|likely|possibly|could|would|should|seems?|sounds?|guess|think|assume|if|usually
    often|noted|remember|memory|a (?:list|draft|summary|poem|story|table)|below|following|for example|\\?
    可能|也许|或许|大概|应该|估计|似乎|好像|看起来|听起来|我猜|如果|建议|可以|通常|记住|记下|记录|以下|如下|例如
""")


def reason_for(sentence: str) -> Reason:
    folded = fold(sentence)
    reason = Reason.ERROR if _FAULT.search(folded) else Reason.RESULT if _RESULT.search(folded) else Reason.ASSISTANT
    return Reason.ASSISTANT if reason is not Reason.ASSISTANT and _GUESS.search(folded) else reason
