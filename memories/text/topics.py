"""The topic of a memory and the themes that it touches, from word lists in Chinese and English."""

import re
from collections import Counter
from functools import cache

from memories.text.entities.vocabulary import either
from memories.text.patterns import HAN
from memories.text.tokens import normalise, terms

OTHER = "other"

# For each topic, earliest winning a tie: words that only point to it, then words that name a theme within it.
_TOPICS = {
    "health": (
        "allergic allergy sick ill pain diagnosed intolerant health healthy 过敏 生病 疼 健康 不耐受",
        """doctor dentist hospital medication medicine asthma diabetes migraine headache insomnia sleep therapy injury
        physiotherapy anxiety stress surgery vaccine 医生 牙医 医院 吃药 哮喘 糖尿病
        头痛 失眠 睡眠 体检 焦虑 压力 血压 感冒""",
    ),
    "communication": (
        "reply answer respond concise brief tone bullet formal verbose emoji 回复 回答 简洁 简短 语气 称呼",
        "",
    ),
    "family": (
        """wife husband partner girlfriend boyfriend mother mom mum father dad son daughter child kid sister brother
        parent family friend married grandma grandpa cousin 妻子 老婆 丈夫 老公 女朋友 男朋友 妈妈 母亲 爸爸
        父亲 儿子 女儿 孩子 姐姐 妹妹 哥哥 弟弟 父母 家人 朋友 结婚""",
        "wedding adoption dog cat puppy kitten pet 婚礼 宠物 猫 狗",
    ),
    "identity": (
        "name born birthday age nationality pronoun speak native surname 名字 我叫 出生 生日 岁 国籍 母语 老家",
        "",
    ),
    "food": (
        "eat drink food meal lunch dinner breakfast snack dish spicy milk fish meat 吃 喝 饭 早餐 午餐 晚餐 辣 菜",
        """coffee tea wine beer cooking baking restaurant vegetarian vegan pizza sushi noodles pasta bread chocolate
        咖啡 茶 啤酒 做饭 烘焙 餐厅 素食 火锅 面条 寿司 甜点""",
    ),
    "work": (
        """work job office colleague manager boss team company project client customer engineer desk career report
        工作 上班 公司 同事 经理 老板 团队 项目 客户 工程师 办公室 负责 决策""",
        """meeting deadline interview promotion presentation budget contract release overtime hiring
        会议 开会 面试 升职 汇报 预算 合同 上线 加班 出差 招聘""",
    ),
    "learning": (
        "study learn school university college degree teacher student class 学习 学校 大学 毕业 老师 专业",
        "exam thesis course homework lecture 考试 论文 课程 作业 英语 日语",
    ),
    "home": (
        "live home house address moved neighbour city 住 家里 地址 小区 邻居",
        "apartment rent renovation garden gardening furniture commute 房租 装修 搬家 花园 家具 通勤",
    ),
    "travel": (
        "travel visit seat aisle airport passport visa car bike 机场 护照 签证 靠窗 开车",
        "trip flight hotel holiday vacation train camping 旅行 旅游 航班 酒店 度假 高铁 露营",
    ),
    "interests": (
        "hobby play watch listen fan sport weekend collect 爱好 兴趣 周末 运动",
        """running jogging marathon swimming cycling hiking climbing yoga gym tennis football soccer basketball
        badminton golf skiing surfing dancing chess guitar piano violin music jazz concert singing painting
        drawing pottery photography knitting reading book novel poetry film movie theatre museum game podcast
        meditation volunteering
        跑步 马拉松 游泳 骑行 徒步 爬山 攀岩 瑜伽 健身 网球 足球 篮球 羽毛球 乒乓球 滑雪 跳舞 象棋 围棋 吉他
        钢琴 音乐 演唱会 唱歌 画画 绘画 陶艺 摄影 书法 读书 阅读 小说 电影 话剧 博物馆 游戏 冥想 钓鱼""",
    ),
    "technology": (
        "software code editor app computer mode keyboard 软件 代码 编辑器 电脑 模式",
        """laptop phone printer server database python javascript rust linux deployment backup
        笔记本 手机 打印机 服务器 数据库 编程 部署 备份""",
    ),
    "money": (
        "pay bank price cost buy money 付款 银行 价格 买 钱",
        "salary mortgage savings invoice tax insurance investment 工资 房贷 存款 发票 保险 投资 股票 理财",
    ),
}
TOPICS = (*_TOPICS, OTHER)

_LATIN_WORD = re.compile(r"[a-z]+")


def topic_of(text: str) -> str:
    stems, chinese = _lexicon()
    plain = normalise(text)
    found = {*(term for word in _LATIN_WORD.findall(plain) for term in terms(word)), *chinese.findall(plain)}
    votes = Counter(stems[term] for term in found if term in stems)
    return max(_TOPICS, key=lambda topic: votes[topic]) if votes else OTHER


def themes_of(text: str) -> set[str]:
    """The pursuits and concerns that a text names, such as "pottery" or "失眠"."""
    plain = normalise(text)
    spellings = _theme_spellings()
    found = (*_LATIN_WORD.findall(plain), *_lexicon()[1].findall(plain))
    return {spellings[word] for word in found if word in spellings}


def is_chinese(text: str) -> bool:
    return HAN.search(text) is not None


@cache
def _lexicon() -> tuple[dict[str, str], re.Pattern[str]]:
    topics: dict[str, str] = {}
    for topic, lists in _TOPICS.items():
        for word in " ".join(lists).split():
            for term in terms(word) if word.isascii() else [word]:
                topics.setdefault(term, topic)
    return topics, re.compile(either(frozenset(word for word in topics if not word.isascii())))


@cache
def _theme_spellings() -> dict[str, str]:
    # Whole words, not stems: "runs the team" is not about running, nor "booked" about books.
    themes = [word for _, listed in _TOPICS.values() for word in listed.split()]
    return {f"{theme}s": theme for theme in themes} | {theme: theme for theme in themes}
