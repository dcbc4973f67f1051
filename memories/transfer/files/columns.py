"""The names that people give to columns and keys, in English and Chinese."""

import re
import unicodedata
from functools import lru_cache

# For each field, its names from the most to the least telling. The most telling column of a table takes the field.
_NAMES = {
    "content": "content memory memorytext memorycontent fact message messagetext messagecontent text msg body "
    "utterance statement knowledge note notes value description "
    "记忆内容 内容 记忆 消息内容 消息 聊天内容 对话内容 发言内容 "
    "正文 文本 事实 知识 信息 笔记 描述 备注 記憶內容 內容 記憶 訊息",
    "question": "question prompt usermessage query instruction input 问题 提问 用户消息 用户问题 問題",
    "answer": "answer response reply assistantmessage completion output assistant 回答 答案 回复 助手回复 回覆",
    "role": "role messagerole authorrole sendertype 角色 发送方 身份",
    "speaker": "speaker sender from sendername speakername 说话人 发言人 发送者 发送人 发言者",
    "name": "name author 姓名 名字 昵称",
    "user_id": "userid user uid customerid enduserid ownerid username customer owner 用户id 用户编号 用户标识 用户 "
    "客户id 客户编号 用户账号 用户名 客户 用戶id 用戶 使用者",
    "agent_id": "agentid agent botid assistantid 智能体id 智能体编号 智能体 代理id 助手id 机器人id",
    "session_id": "sessionid conversationid threadid chatid runid session conversation thread 会话id 会话编号 对话id "
    "对话编号 会话 对话 會話id 會話",
    "team_id": "teamid 团队id 团队编号",
    "source_id": "memoryid messageid id uuid 记忆id 消息id 记忆编号 消息编号 编号",
    "summary": "summary 摘要",
    "entities": "entities entity 实体 實體",
    "memory_type": "memorytype type category kind 记忆类型 类型 类别 分类 種類 類型",
    "importance": "importance importancescore 重要性 重要度 重要程度",
    "confidence": "confidence 置信度 可信度",
    "access_scope": "accessscope 访问范围 可见范围",
    "namespace": "namespace 命名空间",
    "key": "key 键",
    "pinned": "pinned 置顶",
    "status": "status 状态 狀態",
    "metadata": "metadata meta 元数据",
    "created_at": "createdat created createtime createdtime creationtime createdon createddate datecreated "
    "creationdate timestamp datetime sentat ts date 创建时间 创建日期 发送时间 记录时间 时间戳 日期时间 日期 建立時間",
    "time": "time 时间 時間",
    "updated_at": "updatedat updated updatetime modified modifiedat lastmodified 更新时间 修改时间",
    "event_at": "eventat",
    "valid_from": "validfrom 生效时间 生效日期",
    "valid_to": "validto validuntil 失效时间 失效日期",
    "expires_at": "expiresat expires expiry expirationdate expirydate 过期时间 到期时间 过期日期 到期日期",
}
_FIELDS = {name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())}
_MEMORY_NAMES = {"memory", "memorytext", "memorycontent", "fact", "记忆", "记忆内容", "事实", "記憶", "記憶內容"}
_NOTE = re.compile(r"[(\[【].*?[)\]】]")
TIME_FIELDS = ("created_at", "time", "updated_at", "event_at", "valid_from", "valid_to", "expires_at")


def plain_name(name: str) -> str:
    """ "User ID *" and "user_id (required)" are both "userid"."""
    return re.sub(r"[\W_]+", "", _NOTE.sub("", unicodedata.normalize("NFKC", name[:100])).casefold())


@lru_cache(maxsize=256)
def map_columns(names: tuple[str, ...]) -> dict[str, str]:
    """Field to column name, for the columns that are known. Callers must not change the result."""
    known = sorted(((*_FIELDS[plain], name) for name in names if (plain := plain_name(name)) in _FIELDS), reverse=True)
    return {field: name for field, _, name in known}


def has_text(columns: dict[str, str]) -> bool:
    return "content" in columns or ("question" in columns and "answer" in columns)


def names_a_memory(column: str) -> bool:
    return plain_name(column) in _MEMORY_NAMES
