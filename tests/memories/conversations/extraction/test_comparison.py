"""What the rules make of one statement after another, with no database."""

from datetime import UTC, datetime, timedelta

import pytest

from memories.conversations.extraction.claims import Claim
from memories.conversations.extraction.comparison import Bearing, compare
from memories.conversations.extraction.revision import revised
from memories.conversations.extraction.rules import extract_candidates

NOW = datetime(2024, 6, 1, tzinfo=UTC)
MINUTE, MONTH = timedelta(minutes=1), timedelta(days=30)


def said(text):
    kept = [candidate for candidate in extract_candidates(text, said_at=NOW) if candidate.kept]
    assert kept, text
    return Claim(kept[0].content, kept[0].span.of(text))


@pytest.mark.parametrize(
    ("first", "then", "now"),
    [
        ("I take oat milk.", "I've gone off oat milk.", None),
        ("I take oat milk in my coffee.", "I don't drink oat milk anymore.", None),
        ("I take oat milk.", "I take soy milk now.", None),
        ("I bank with Monzo.", "I bank with Starling now.", None),
        ("I'm on the payments team.", "I've transferred to the growth team.", None),
        ("My broadband is with BT.", "I switched my broadband to Sky.", None),
        ("I have a piano.", "We gave the piano away.", None),
        ("我在销售部。", "我调到市场部了。", None),
        ("我爱看综艺。", "综艺我现在不看了。", None),
        ("I love running.", "I've given up running because of my knee.", None),
        ("I smoke a pack a day.", "I quit smoking.", None),
        ("I play tennis on Sundays.", "I no longer play tennis.", None),
        ("I don't eat fish.", "I eat fish now.", None),
        ("I'm vegetarian.", "I'm not vegetarian anymore.", None),
        ("I'm vegetarian.", "I've started eating meat again.", None),
        ("I live in Leeds.", "I moved to Porto.", None),
        ("I live in Leeds.", "I live in Porto now.", None),
        ("I live in Leeds.", "I've moved from Leeds to Porto.", "I've moved to Porto."),
        ("My sister lives in Leeds.", "My sister moved to Oslo.", None),
        ("I work at Acme.", "I just joined Globex.", None),
        ("I work at Acme.", "I left Acme.", None),
        ("I'm a nurse.", "Actually I'm a pharmacist.", "I'm a pharmacist."),
        ("I use Vim.", "I switched to Emacs.", None),
        ("I prefer window seats.", "I prefer aisle seats now.", None),
        ("I prefer tea.", "I changed my mind, I prefer coffee.", "I prefer coffee."),
        ("My locker is 114.", "My locker is now 141.", None),
        ("My email is a@example.org", "My new email is b@example.org", None),
        ("My favourite colour is blue.", "Actually, my favourite colour is green.", "My favourite colour is green."),
        ("My manager is Dana.", "My manager is Olu now.", None),
        ("The Atlas budget is $80k.", "Correction: it's $100k, not $80k.", "The Atlas budget is $100k."),
        ("The Atlas budget is about 80k.", "Actually the budget is 95k.", "The Atlas budget is about 95k."),
        ("The budget is 80,000.", "The budget isn't 80k, it's 100k.", "The budget is 100k."),
        ("The review is on Tuesday.", "Sorry, I meant Thursday, not Tuesday.", "The review is on Thursday."),
        ("The launch is on 3 May.", "The launch has been moved to 10 June.", None),
        ("We need 4 laptops.", "Actually, make that 6.", "We need 6 laptops."),
        ("Our offsite is in Leeds.", "Sorry, it's Porto, not Leeds.", "Our offsite is in Porto."),
        (
            "The refit will cost $12,000.",
            "I got that wrong: it's $15,000, not $12,000.",
            "The refit will cost $15,000.",
        ),
        ("We use Jira for tickets.", "We now use Linear for tickets.", None),
        ("The offsite is in Leeds.", "The offsite is now in Porto.", None),
        ("Always use emojis.", "Don't use emojis.", None),
        ("Reply in English.", "Reply in French.", None),
        ("Call me Dee.", "Call me Dr Okafor.", None),
        ("I like tea and coffee.", "I've gone off coffee.", "I like tea; I've gone off coffee."),
        ("客户华东区项目预算约80万", "我改主意了，项目总共100万，不是80万。", "客户华东区项目预算约100万"),
        ("新店装修预算是30万", "预算改成45万了", "新店装修预算是45万"),
        ("新店装修预算是30万", "更正一下，预算不是30万，是45万。", "新店装修预算是45万"),
        ("评审会定在周三", "说错了，是周五，不是周三", "评审会定在周五"),
        ("项目截止日期是6月30日", "截止日期推迟到7月15日", "项目截止日期是7月15日"),
        ("华东项目的决策人是张总", "决策人换成李总了", "华东项目的决策人是李总"),
        ("我喜欢喝燕麦奶", "我现在不喝燕麦奶了", None),
        ("我每天都喝咖啡", "我已经戒咖啡了", None),
        ("我喜欢喝咖啡", "我现在改喝茶了", None),
        ("我住在杭州", "我搬到成都了", None),
        ("我住在杭州", "我现在住在成都", None),
        ("我在华为工作", "我跳槽到腾讯了", None),
        ("我的手机号是13800001111", "我的手机号换成13900002222了", None),
        ("回复用 Markdown，500 字以内", "以后回复控制在200字以内", "回复用 Markdown，以后回复控制在200字以内"),
        ("以后用中文回答", "以后请用英文回答", None),
        ("以后都用英文回复我。", "还是改回中文回复吧。", None),
        ("Max 100 words per response.", "Max 50 words per response.", None),
        ("周会是每周一上午十点。", "周会改到周三下午两点了。", "周会是每周三下午两点。"),
        (
            "The team review is on Tuesday.",
            "The review has moved to Thursday at 3pm.",
            "The team review is on Thursday at 3pm.",
        ),
        ("The deadline is 3 May.", "They brought the deadline forward to 28 April.", None),
        ("The deadline is Friday.", "The deadline got extended to Wednesday.", None),
        ("My manager is Priya.", "I report to Tomasz now.", None),
        ("My gym is PulseFit.", "My gym is now Ironworks.", None),
        ("Our supplier is Brightwell.", "We changed our supplier to Kestrel.", None),
        ("I like jazz.", "Jazz isn't really my thing these days.", None),
        ("I prefer window seats.", "I'd rather have an aisle seat from now on.", None),
        ("I have a gym membership at PulseFit.", "I cancelled my PulseFit membership.", None),
        ("I am learning Italian.", "I dropped Italian and took up Korean.", None),
        ("We use MySQL for the billing service.", "We migrated the billing service to PostgreSQL.", None),
        ("We use Jenkins for CI.", "We replaced Jenkins with Buildkite.", None),
        ("We've decided to use Kafka.", "We're dropping Kafka in favour of NATS.", None),
        ("I work at Oracle.", "I work at Zoom now.", None),
        ("我们用Jenkins做构建。", "我们把Jenkins换成了Buildkite。", None),
        ("我的健身房是力动。", "我的健身房换成铁馆了。", None),
        ("我的房租是三千。", "房租涨到三千五了。", None),
        ("我喜欢吃香菜。", "我对香菜已经没兴趣了。", None),
        ("这个项目的负责人是赵敏。", "项目现在由孙磊负责。", None),
    ],
)
def test_a_correction_or_change_of_mind_replaces(first, then, now):
    earlier, later = said(first), said(then)
    conflict = compare(earlier, later, MINUTE, adjacent=True)
    assert conflict and conflict.bearing is Bearing.REPLACES
    assert revised(earlier, later, conflict) == (now or then)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("I teach pottery at the college.", "I also run its film club."),
        ("My locker is 114", "My son's locker is 141"),
        ("I live in Leeds.", "I live in a flat now."),
        ("I work in Leeds.", "I work in the evenings now."),
        ("I'm fluent in German.", "I'm fluent in Dutch now."),
        ("My notes are in Notion.", "I moved my photos to Dropbox."),
        ("My locker is 114", "Actually my son's locker is 141, not 114"),
        ("I like jazz.", "I like folk now."),
        ("I like red wine.", "I like white wine."),
        ("I eat fish.", "I don't eat raw fish."),
        ("I keep fish.", "I don't eat fish."),
        ("I drink coffee.", "I don't drink coffee after 3pm."),
        ("I work at a coffee shop.", "I've gone off coffee."),
        ("I live in London.", "I'm flying to Paris, not London."),
        ("I live in Leeds.", "My sister lives in Porto."),
        ("I live in Leeds.", "I moved to Linux."),
        ("I live in Leeds.", "I used to live in Porto."),
        ("I live in Leeds.", "I was born in Porto."),
        ("I'm a nurse.", "I'm a father of two."),
        ("My dog is brown.", "My dog is ill now."),
        ("My manager is Dana.", "My manager is on leave now."),
        ("My car is red.", "My car is in the garage now."),
        ("My friend is called Tom.", "My friend is called Bob."),
        ("My work email is a@example.org", "My personal email is b@example.org"),
        ("Room 4 is on floor 2.", "Room 5 is on floor 3."),
        ("The Atlas budget is 80k.", "The Borealis budget is now 20k."),
        ("The review is on Tuesday.", "The review is in room 4."),
        ("I ran 5 miles yesterday.", "I ran 8 miles today."),
        ("I have 2 cats.", "I have 3 kids now."),
        ("I play the cello.", "I haven't given up the cello."),
        ("My salary is 80k.", "The budget is 100k, not 80k."),
        ("I have a meeting on Monday.", "I have a meeting on Friday."),
        ("我住在北京", "我出差住在希尔顿"),
        ("I speak French.", "I speak German."),
        ("Reply in English.", "Always write emails in French."),
        ("I'm allergic to nuts.", "I'm allergic to shellfish."),
        ("华东区项目预算是80万", "华南区项目预算是50万"),
        ("华东区项目预算是80万", "华南区项目预算改成50万"),
        ("客户华东区项目的决策人是张总", "我改主意了，项目总共100万，不是80万。"),
        ("我喜欢爬山", "我也喜欢游泳"),
        ("我的柜子是114号", "我儿子的柜子是141号"),
        ("我住在杭州", "我妈住在成都"),
        ("我喜欢住酒店", "我不喝酒了"),
        ("我对花生过敏", "我对芒果过敏"),
        ("I love London.", "I moved from London to Porto."),
        ("We use MySQL for billing.", "We now use Postgres for search."),
        ("I have a Ford.", "I now work for Tesla."),
        ("I like hiking.", "I cancelled my hiking trip."),
        ("My manager is Priya.", "My sister reports to Tomasz now."),
        ("我们的计费服务用的是MySQL。", "订单服务已经迁移到PostgreSQL了。"),
        ("华东项目的负责人是赵敏。", "华南项目现在由孙磊负责。"),
        ("我在大学教陶艺", "我还负责学校的电影社"),
    ],
)
def test_compatible_statements_stand_side_by_side(first, then):
    earlier, later = said(first), said(then)
    assert earlier.gist != later.gist
    assert compare(earlier, later, MINUTE, adjacent=True) is None
    assert compare(earlier, later, MONTH) is None


@pytest.mark.parametrize(
    ("first", "then", "a_month_on"),
    [
        ("I eat fish", "I don't eat fish", Bearing.REPLACES),
        ("I love olives.", "I hate olives.", Bearing.REPLACES),
        ("I live in Leeds.", "I live in Porto.", Bearing.REPLACES),
        ("My desk is on floor four", "My desk is on floor six", Bearing.REPLACES),
        ("I have 2 cats.", "I have 3 cats.", Bearing.REPLACES),
        ("我吃鱼", "我不吃鱼", Bearing.REPLACES),
        ("My birthday is 3 May.", "My birthday is 9 June.", Bearing.UNCLEAR),
        ("我的血型是A型", "我的血型是B型", Bearing.UNCLEAR),
        ("I'm allergic to peanuts.", "I love peanuts.", Bearing.UNCLEAR),
    ],
)
def test_a_clash_with_no_word_of_change_is_unclear_unless_time_explains_it(first, then, a_month_on):
    earlier, later = said(first), said(then)
    assert earlier.gist != later.gist
    assert compare(earlier, later, MINUTE).bearing is Bearing.UNCLEAR
    assert compare(earlier, later, MONTH).bearing is a_month_on


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Rides a cargo bike", "I ride a cargo bike.", True),
        ("The user likes jazz", "I really love jazz!", True),
        ("I don't eat fish", "I do not eat fish.", True),
        ("我喜欢书法", "我很喜欢书法。", True),
        ("I write C++", "I write C#", False),
        ("I live in Leeds", "I lived in Leeds", False),
        ("Ana manages Bo", "Bo manages Ana", False),
        ("No calls before 10", "No calls after 10", False),
        ("The freezer is at -5", "The freezer is at 5", False),
        ("The dose is 1.5 mg", "The dose is 15 mg", False),
    ],
)
def test_only_the_same_words_in_the_same_order_are_a_repeat(one, other, same):
    assert (Claim(one).gist == Claim(other).gist) is same
