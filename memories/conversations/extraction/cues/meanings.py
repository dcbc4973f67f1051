"""What reconciliation knows about words, in both languages: denial, change, attitudes, and what has only one value."""

import re

from memories.conversations.extraction.cues import chinese_words as zh
from memories.conversations.extraction.cues import english_words as en
from memories.text.patterns import any_of, cue

PEOPLE = cue(f"{en.PEOPLE}|{zh.PEOPLE}|he|she|his|her|they|their|[他她]们?")
SELF = cue("i'm|i've|i'd|i|my|me|we're|we've|we|our|(?:the )?user(?:'s)?|我们?的?|咱们?|本人|该?用户的?")

NEGATED = cue("""
    not|never|no|[a-z]+n't|cannot|dont|hates?|dislikes?|detests?|loathes?|avoids?
    不(?![错过少断同仅但久管超])|没有?|(?<![特分类级告区性识])别|讨厌|反感|受不了|忌口?|勿
""")
ALLERGIC = cue("allergic|allergy|intolerant|过敏|不耐受")
ENDED = cue("""
    no longer|any ?more|any longer|(?:gone|went|going) (?:right |completely )?off|(?:gave|given|giving) up(?: on)?|quit
    stop(?:ped|s)?(?= [a-z]+ing)|sold
    cut out|got rid of|(?:sick|tired|bored) of|done with|(?<!'m )(?<!am )(?<!get )used to|left|resigned from
    dropped(?! my)|cancell?ed|dropping|unsubscribed from|uninstalled|卸载|注销|退订|退掉
    ditched|lost interest in|不再|再也不|戒[掉了]?|放弃|卖[掉了]|辞[职掉去]|离职|离开(?!了?$)|退出|取消|[吃喝玩]腻|腻了
    曾经
    以前|停[用掉了]
""")
PERSISTS = cue("""
    (?:not|never|[a-z]+n't)(?: [a-z]+){0,2} (?:quit|stop|giv[a-z]+ up|cancel)[a-z]*|(?:不会?|没有?)(?:放弃|戒|取消)
""")
# "不喝咖啡了": the particle turns a plain denial into a change.
ENDED_BY_PARTICLE = re.compile("(?:不|别)(?!了).{1,20}(?<!不)[了啦][。!]?$")
# Past in form, but about what the speaker has now.
STILL_HAS = cue("[养办]了")
CHANGED = cue("""
    now(?:adays)?|these days|again|currently|instead|new|lately|updated?|going forward|make (?:that|it)|should be
    (?:switch|chang|mov|relocat|rais|increas|reduc|lower|push|postpon|reschedul|bump|renam|start|turn)(?:ed|ing)
    transferred to|调[去往]|转学?[到去]|升[为任]|[结离订]婚了|got (?:married|divorced|engaged)
    (?:switch|change|move)(?= .{0,30}to )|(?:gone|went) (?:up|down)|cut to|gr(?:own|ew) to|taken up|joined|became
    promoted
    现在|如今|目前|以后|今后|改|换|变[成为更]|搬|涨|降|调[整到]|增加|减少|追加|推迟|提前|延[期后]|跳槽|入职|转行|升职
    开始|又(?=.*了)|重新|新的?(?=邮箱|地址|号码|手机|电话|密码)
    应该是
""")
ADDED = cue("also|too|as well|another|second|other|additional|也|还(?!是)|另|第二")
CONDITION = cue("""
    if|when|whenever|unless|except|after|before|during|at (?:night|work|home)|on (?:week[a-z]+|[a-z]+days)
    in the (?:morning|evening|afternoon)s?|如果|的时候|时(?=,)|除非|除了|[点饭]以?[后前]|晚上|早上|睡前|空腹|出差
    旅[游行]|暂时
""")
REASON = cue("because|since|due to|as it|因为|由于")

# Verbs that take a stance on a thing. Within a class they say much the same.
STANCES = {
    "like": cue(f"""
        (?:lik|lov|ador|hat|dislik|loath)(?:e|es|ed|ing)|(?:enjoy|prefer|detest)(?:s|ed|ing)?|stand|bear|fan|into|keen
        fond
        favou?rite|{zh.LIKES}|讨厌|反感|受不了|感兴趣
    """),
    "consume": cue("(?:eat|drink|order|avoid)(?:s|ing)?|tak(?:e|es|ing)|[吃喝抽](?:不[了惯])?|忌口?"),
    "study": cue("(?:learn|study)(?:s|ing)?|studies|学习?|练"),
    "use": cue("""
        us(?:e|es|ing)|subscribe[sd]? to|member of|belongs? to|chairs?|attend(?:s|ing)?|dating|having
        plan(?:s|ning)?(?= (?:to|an?) )|training for
        (?:play|wear|own|do|go|want)(?:s|es|ing)?|(?:rid|driv)(?:e|es|ing)|ha(?:ve|s)|使?用
        打算|计划|办了|[玩骑开坐穿养打有]|(?<!想)去
    """),
}

# Words that carry no part of what a statement is about.
FILLER = cue(f"""
    {en.ADVERBS}|about|around|roughly|approximately|total|altogether|overall|comes?|back
    (?:last|this) (?:week|month|year)|yesterday|lately|grown|grew|set|big|huge|longer
    please|daily
    rather
    every (?:day|morning|week)|a lot|at all|these days|any|let's|will|'ll|got|called|named|right|though|after all
    current|[很好]久|这个
    {zh.ADVERBS}|大约|大概|左右|总共|一共|总计|合计|应该|想|住|能|可以|一点|一下|[一这那][个只辆台条]|定[在于为]
    [的了啦是为在约共到成把从对请吧啊呀哦着得总]
""")
# The same statement may be made with or without these.
LIGHT = cue("""
    an?|the|really|also|still|just|do|does|very|much|absolutely|definitely|now|please|am|is|are|'s|currently
    真的|特别|非常|比较|现在|目前|一直|还是|[的很挺也还啊呀哦请在是]
""")
COPULA = cue("""
    is|are|was|were|will be|should be|(?:has |have )?(?:been )?(?:changed|moved|pushed|rescheduled|raised|cut|set) to
    costs?|starts?|ends?|opens?|closes?|expires?|(?<=[a-z])'s(?= \\d)|(?<![不但还可总要于])是|(?<![因作认以行成])为|叫
    :(?= )
    定[在于]|[改换变调涨降][成为到]|调整[为到]|推迟到|提前到|约|总共|一共|在(?=[\\d一二三四五六七八九十/])
""")

# Attributes with one value at a time, and among them those that can never change.
SINGLE = cue(f"""
    name|e-?mail|phone|number|address|birthday|time ?zone|{en.ROLES}|editor|title|role|employer
    maker|owner|lead|sponsor|contact|path|url|code|password|model|version|size|type|colou?r|language|venue|city|major
    job
    wife|husband|hometown|database|provider|bank|seat|favou?rite.*
    名字|邮箱|电话|手机号?|号码|地址|住址|生日|老板|领导|经理|决策人|负责人|联系人|对接人|路径|密码|型号|版本|血型|地点
    专业
    职位|抬头|工位|老家|供应商|数据库|最(?:喜欢|爱).*|老婆|老公
""")
FIXED = cue("birthday|born|birth|blood|hometown|生日|出生|血型|老家")

_JOBS = any_of("""
    nurse|doctor|teacher|engineer|developer|programmer|designer|manager|analyst|accountant|lawyer|student|chef|driver
    consultant|writer|researcher|scientist|architect|pharmacist|dentist|electrician|plumber|librarian|journalist
    director
""")
_ZH_JOBS = any_of("""
    护士|医生|老师|教师|工程师|程序员|设计师|经理|分析师|会计|律师|学生|厨师|司机|顾问|编辑|记者|销售|财务|运营|总监
    开发|助理|主管|专员
""")
_RENTS = "rent(?:s|ing)? an? (?:flat|apartment|house|room)"
_AFTERWARDS = "(?:now|with|for|since|as|last|this|in|on|and|these|from|because|recently|yesterday|instead|a|two|three)"
_TO_END = rf"(?P<value>[^,;!]{{1,40}}?)(?= {_AFTERWARDS}\b|\W*$|[,;])"
_ZH_TO_END = "(?P<value>[^,;。!了]{1,16}?)(?=[了啦,;。!]|就[行好可]|吧|住|$)"
LANGUAGES = any_of("""
    english|chinese|mandarin|french|german|spanish|japanese|italian|portuguese|korean|dutch|russian|arabic
    繁体中文|简体中文|中文|英文|英语|汉语|日语|日文|法语|德语|韩语|粤语
""")

# Slots of a person that different words can fill: "I live in Leeds", "I've moved to Porto".
PERSON_SLOTS = {
    "name": (
        cue(f"^(?:my name is|my name's|i'm called|i am called) {_TO_END}"),
        cue(f"^我(?:叫|的?名字[是叫]){_ZH_TO_END}"),
    ),
    "home": (
        cue(f"(?:lives?|living|based|resides?|settled|home is|{_RENTS}) in {_TO_END}"),
        cue(f"(?:moved|relocated)(?: house| back)?(?: from [^,;]{{1,30}}?)? to (?P<named>){_TO_END}"),
        cue(f"(?:住在|家住|家在|定居在?|(?<![记抓])住(?![院酒址房]|宿(?!舍))|搬家?[到去来回]了?){_ZH_TO_END}"),
    ),
    "employer": (
        cue(f"(?:works?|working|employed|new job|job)(?: as [a-z ]{{1,30}}?)? (?:at|for|by) (?P<named>){_TO_END}"),
        cue(f"(?:joined|started at) (?P<named>){_TO_END}"),
        cue(f"""
            (?<![现正直])在(?!家|一[家份个]|找|考虑)(?P<value>[^,;。在]{{2,14}}?)(?=工作|上班|任职
            ~|[做当].{{0,4}}{_ZH_JOBS})
        """),
        cue(f"(?:跳槽[到去]|入职)了?{_ZH_TO_END}"),
    ),
    "job": (
        cue(f"(?:'m|am|is|as|became)(?: now)? an? (?P<value>(?:[a-z]+ ){{0,2}}{_JOBS})(?! of)"),
        cue(f"[是做当]了?(?:一?[名个位])?(?P<value>[^,;。的是做当]{{0,5}}{_ZH_JOBS})"),
    ),
    "age": (
        cue(r"(?:'m|am|is|turned)(?: now)? (?P<value>\d\d?)(?= years? old|(?: now)?\W*$)"),
        cue(r"(?P<value>\d\d?)(?=岁)"),
    ),
    "diet": (cue("(?P<value>vegan|vegetarian|pescatarian|吃素|素食)"), cue("(?P<value>eat(?:s|ing)? meat|吃肉|吃荤)")),
    "marriage": (
        cue("(?:'m|am|got)(?: now)? (?P<value>single|engaged|married|divorced)"),
        cue("(?P<value>单身|订婚|结婚|离婚)(?=[了。]|$)"),
    ),
    "car": (cue(f"drives? an? (?P<named>){_TO_END}"),),
}
# Settings of the agent's replies. The latest order always holds.
REPLY = cue(f"reply|respond|answer|speak|talk|write|keep|use|switch|{en.REPLIES}|{zh.REPLIES}|用|字")
REPLY_SCOPE = cue("""
    e-?mails?|reports?|summar(?:y|ies)|documents?|docs|code|commits?|comments|邮件|报告|周报|总结|摘要|文档|代码|注释
""")
REPLY_SLOTS = {
    "address": (cue(f"(?:call me|address me as) (?!instead){_TO_END}"), cue(f"(?:叫|称呼|喊)我{_ZH_TO_END}")),
    "language": (cue(f"(?:in |use |speak |to |[用说讲成回])(?P<value>{LANGUAGES})"),),
    "length": (cue(r"(?P<value>\d+|[一二两三四五六七八九十百千]+) ?(?=words|characters|sentences|个?字|句)"),),
    "format": (cue("(?P<value>markdown|plain text|html|纯文本)"),),
    "units": (cue("(?P<value>metric|imperial|公制|英制)"),),
    "temperature": (cue("(?P<value>celsius|fahrenheit|摄氏|华氏)"),),
    "detail": (cue("(?P<value>short|brief|concise|detailed|thorough|简短|简洁|详细)"),),
}

# Words by which to look up the memories that may fill the same slot.
SLOT_WORDS = {
    "name": "name|called|叫|名字",
    "home": "home|live|living|rent|based|reside|settled|moved|relocated|住|家在|定居|搬",
    "employer": "work|employed|job|joined|started at|工作|上班|任职|跳槽|入职|做|当",
    "job": _JOBS[3:-1] + "|" + _ZH_JOBS[3:-1],
    "age": "old|turned|i'm|i am|岁",
    "diet": "vegan|vegetarian|pescatarian|meat|素|肉|荤",
    "marriage": "single|engaged|married|divorced|单身|婚",
    "car": "drive",
    "address": "call me|address me|叫我|称呼|喊我",
    "language": LANGUAGES[3:-1],
    "length": "words|characters|sentences|字|句",
    "format": "markdown|plain text|html|纯文本",
    "units": "metric|imperial|公制|英制",
    "temperature": "celsius|fahrenheit|摄氏|华氏",
    "detail": "short|brief|concise|detailed|thorough|简短|简洁|详细",
}

# Things of one sort, of which taking up one "now" or "instead" means leaving another.
_SORTS = """
    tea|coffee|latte|espresso|americano|matcha|咖啡|茶|拿铁|美式
    milk|牛奶|燕麦奶|豆奶|豆浆|椰奶
    vim|neovim|emacs|vs code|vscode|sublime|pycharm|intellij|zed
    windows|mac|macos|macbook|linux|ubuntu|debian|fedora
    iphone|android|pixel|安卓|苹果手机|华为|小米
    postgres|postgresql|mysql|mariadb|mongo|mongodb|sqlite|oracle
    aws|azure|gcp|阿里云|腾讯云
    react|vue|angular|svelte
    django|flask|fastapi|rails
    python|java|rust|golang|typescript|javascript|kotlin|ruby|php
    slack|teams|discord|zoom|飞书|钉钉|企业微信
    toyota|honda|ford|tesla|bmw|audi|volvo|volkswagen|丰田|本田|特斯拉|比亚迪|宝马|奔驰|奥迪|蔚来
    tabs|spaces
    window|aisle|靠窗|过道
    dark mode|light mode|dark theme|light theme|深色|浅色
    bus|train|tube|subway|metro|bike|地铁|公交|高铁|飞机|开车|骑车
    red|blue|green|yellow|black|white|purple|pink|grey|gray|红色|蓝色|绿色|黄色|黑色|白色|紫色|粉色|灰色
"""
SORTS = {tuple(line.strip().split("|")): cue(line) for line in _SORTS.strip().splitlines()}
