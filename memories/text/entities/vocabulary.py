"""Word lists for the entity rules."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def either(choices: frozenset[str] | dict[str, str]) -> str:
    """A regular expression for any one of some plain words, longest first."""
    return "|".join(sorted(choices, key=lambda word: (-len(word), word)))


_ROLE_WORDS = {
    "partner_of": "wife husband spouse partner girlfriend boyfriend fiancee fiance "
    "妻子 老婆 太太 丈夫 老公 爱人 女朋友 男朋友 女友 男友",
    "parent_of": "mother mom mum father dad 妈妈 母亲 爸爸 父亲",
    "child_of": "son daughter child kid 儿子 女儿 孩子",
    "sibling_of": "sister brother 姐姐 妹妹 哥哥 弟弟",
    "relative_of": "aunt uncle cousin niece nephew grandma grandmother grandpa grandfather "
    "爷爷 奶奶 外公 外婆 叔叔 阿姨 舅舅 表哥 表姐 表弟 表妹",
    "friend_of": "friend roommate flatmate neighbour neighbor classmate 朋友 好友 室友 邻居 同学 闺蜜",
    "works_with": "colleague coworker teammate assistant 同事 搭档 助理",
    "manages": "manager boss supervisor 老板 上司 领导 主管 经理",
    "advises": "teacher tutor mentor coach doctor dentist therapist lawyer accountant 老师 导师 教练 医生 律师",
    "customer_of": "customer client 客户",
    "supplies": "supplier vendor 供应商",
    "pet_of": "dog cat puppy kitten rabbit parrot hamster pet 狗 猫 小狗 小猫 宠物",
    "leads": "lead leader head owner maintainer director ceo cto 负责人 项目经理 决策人 总监 总经理",
    "founded": "founder 创始人",
}
# "My sister Anna" gives (Anna, sibling_of, me).
ROLES = {word: predicate for predicate, listed in _ROLE_WORDS.items() for word in listed.split()}

# Capitalised for reasons other than being a name, wherever they stand.
NEVER_NAMES = words(
    """i ok okay am pm id tv user assistant monday tuesday wednesday thursday friday saturday sunday mondays
    tuesdays wednesdays thursdays fridays saturdays sundays january february march april may june july august
    september october november december jan feb apr jun jul aug sep sept oct nov dec mon tue wed thu fri ceo cto cfo
    asap fyi lol omg btw english chinese french german spanish japanese italian usd eur gbp rmb cny utc gmt"""
)

# Ordinary words that often open a sentence.
OPENERS = words(
    """a an the this that these those my our your his her their its he she it we they you me us there here who whom
    whose what when where why how which and but or so if as at by for from in into of on to with without about after
    before during since until while because although though however also then now today tomorrow yesterday tonight
    last next every each all any some no not none nothing nobody everyone everything someone something anyone
    anything both most many much more one two three four five yes yeah yep nope oh ah wow hey hi hello dear thanks
    thank please sorry sure well great good nice cool awesome congrats glad maybe just still always never often
    sometimes usually only even once let do does did don doesn didn is are was were be been isn aren wasn has have
    had haven can cannot could will would won should must might use ask tell call meet send give take make get go
    come keep see try remember remind note check add put run set find help need want like love hate prefer think
    know went met got saw took made bought left told gave ran sent spoke wrote read found life work time things
    people family lunch dinner breakfast budget deadline summary goal lesson"""
)

# A word that opens a sentence is a name when one of these follows it.
VERBS = words(
    """is was has had does did will would can could should must might isn wasn doesn didn won works runs leads owns
    manages heads maintains depends relies reports lives likes loves hates prefers wants needs uses says said thinks
    knows goes went left met took gave got made bought built wrote told teaches studies plays drives eats drinks
    speaks keeps takes makes belongs supplies joins oversees handles needs requires sent ran led now also still no
    never always usually often just recently currently"""
)

TITLES = words("mr mrs ms miss dr prof professor")
CONNECTORS = words("of de da del van von der bin al &")
NAMES_LIKE_VERBS = words("james charles miles jules agnes frances ahmed mohammed mohamed jared alfred united emily")
ORGANISATION_WORDS = words(
    """inc ltd llc plc gmbh corp corporation company co group bank university college school institute hospital labs
    clinic foundation agency council ministry department team studio studios systems technologies partners airlines"""
)
PLACE_WORDS = words("street road avenue park lake river city island islands valley beach bay county airport station")

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕丁任卢姚沈钟姜崔"
    "谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔汤施洪赖庄聂葛倪柳俞"
)
DOUBLE_SURNAMES = words("欧阳 司马 上官 诸葛 司徒 慕容 皇甫 夏侯")
CHINESE_TITLES = words(
    """总 总监 经理 老师 医生 大夫 教授 博士 先生 女士 小姐 主任 律师 师傅 老板 院长 校长 部长 阿姨 叔叔 教练 工 姐
    哥"""
)

# Ordinary words that begin with a surname's character.
LOOK_LIKE_NAMES = words(
    """周末 周一 周二 周三 周四 周五 周六 周日 周天 周围 周年 周期 周报 周会 周边 高兴 高中 高铁 高考 高级 高度 高血
    高峰 高效 高速 高温 高尔 方案 方法 方式 方向 方面 方便 方言 黄色 黄金 黄瓜 黄油 马上 马路 马拉 白天 白色 白酒
    白菜 金额 金融 金色 金鱼 金毛 任务 任何 许多 许可 程序 程度 毛衣 毛病 毛巾 谢谢 曾经 何时 何况 余额 夏天 夏季
    付款 付费 熊猫 江南 江边 段落 雷雨 龙虾 龙井 陶艺 陶瓷 顾客 顾问 万一 万元 武术 钱包 严重 严格 汤圆 施工 叶子
    钟表 范围 石头 田径 杜绝 陆续 胡萝 罗马 董事 唐诗 韩语 韩剧 王者 张贴 陈述 杨梅 李子 孙子 孙女 史诗 黎明 苏打
    林业 洪水 庄园 贺卡 姜茶 小时 小白 小金 小程 小龙"""
)

CHINESE_PLACES = words(
    """北京 上海 天津 重庆 广州 深圳 杭州 南京 苏州 成都 武汉 西安 长沙 郑州 青岛 济南 厦门 福州 合肥 昆明 大连 沈阳
    哈尔滨 长春 宁波 无锡 南昌 南宁 贵阳 兰州 太原 石家庄 海口 三亚 拉萨 乌鲁木齐 珠海 东莞 佛山 桂林 大理 香港 澳门
    台北 云南 四川 广东 浙江 江苏 山东 福建 湖南 湖北 河南 河北 海南 新疆 西藏 中国 美国 英国 法国 德国 日本 韩国
    泰国 加拿大 澳大利亚 新加坡 意大利 西班牙 东京 首尔 伦敦 巴黎 纽约 柏林 悉尼"""
)
CHINESE_ORGANISATION_ENDINGS = words(
    """公司 集团 银行 大学 学院 中学 小学 医院 研究院 研究所 事务所 工作室 基金会 科技 团队"""
)
CHINESE_PROJECT_ENDINGS = words("项目 平台 系统")

# Chinese has no spaces: these words are where a name must stop.
CHINESE_VERBS = words(
    """是 在 叫 说 的 和 跟 与 由 向 给 负责 主导 带领 领导 管理 维护 依赖 依赖于 属于 隶属于 加入 离开 离职 入职
    就职于 任职于 毕业于 工作 上班 任职 就读 读书 上学 汇报 创办 创立 成立 参与 参加 合作 使用 喜欢 讨厌 认为 觉得
    希望 需要 想 要 住在 住 搬到 搬去 来自 位于 认识 告诉 建议 决定 担任 接手 开发 去 到 又叫 也叫 又名 简称 昵称
    外号 小名 名叫 叫做 就是 已经 不再 现在 目前 以前 之前 曾经 正在 一起 不 没 也 都 还 对 从 有"""
)
CHINESE_BREAKS = CHINESE_VERBS | words(
    """我们 我 你们 你 您 他们 他 她们 她 它 咱们 用户 这个 那个 这家 那家 这 那 哪个 哪家 哪 谁 什么 一个 一家 一所
    每个 整个 所有 其他 很多 了 过 着 吗 呢 吧 啊 把 被 让 请 找 问 或 及 以及 但是 但 而且 因为 所以 如果 然后 关于
    通过 今天 明天 昨天 今年 去年 明年 上周 下周 最近 后来 做 用 很"""
)
# Before 公司 or 项目 these describe it and do not name it.
CHINESE_DESCRIPTIONS = words(
    """互联网 软件 创业 外包 保险 上市 操作 管理 电商 研发 技术 开源 重点 重要 社交 推荐 运动 免疫 当前 新的 高新
    附近 当地"""
)
