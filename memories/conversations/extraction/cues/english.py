"""English cues for the extraction rules. `cues.base` says what each is for."""

import re

from memories.conversations.extraction.candidates import Reason
from memories.conversations.extraction.cues.base import Cues
from memories.conversations.extraction.cues.english_words import (
    ADV,
    AM,
    CHATTER,
    COMMANDS,
    HABITS,
    PAST,
    PEOPLE,
    REPLIES,
    STYLES,
    VAGUE,
    VERBS,
    WORK,
)
from memories.text.patterns import any_of, cue

_AUX = "(?:is|are|am|was|were|do|does|did|can|could|would|will|should|shall|may|have|has)(?:n't)?"
_POLITE = "please|kindly|just|now|(?:can|could|would|will) you|i(?: want| need|'d like| would like) you to"
_ASK = f"(?:(?:{_POLITE}) ){{0,3}}"
_ALWAYS = any_of("""
    from now on|from here on|going forward|in (?:the )?future|henceforth|by default|at all times|as a rule|every time
    each time|whenever|any ?time you|always|never|ever again|anymore|any more|for all|in all|in every|every (?:day|week)
""")
_NO = "(?:don't|do not|never|stop|no more|avoid)"
_TEXTS = (
    "(?:recipe|joke|story|poem|synonym|word|name|title|idea|plan|outline|draft|answer|explanation|translation|hint)s?"
)
_OLD = "(?P<old>(?!sure|yet|really|that|too|very|just|only|at all|bad|much|any ?more)(?:[^,;]|,(?=[0-9]{3})){1,40}?)"
# People leave "I" out, as in a diary: "Got promoted last week".
_DIARY = ADV + any_of("""
    got|been|bought|started|moved|joined|finished|adopted|booked|signed|switched|passed|quit|sold|born|ran|won|grew up
    flying|moving|starting|retired|living|working
""")

_KINDS = {
    Reason.HEALTH: """
        allerg(?:y|ies|ic)|intoleran(?:t|ce)|diabet(?:es|ic)|asthma(?:tic)?|co?eliac|pregnant|epilep(?:sy|tic)|migraines
        blood (?:pressure|type)|medication|diagnosed|wheelchair|colou?r-?blind|dyslexi[ac]|adhd|arthritis|insulin
        \\d+ ?mg
    """,
    Reason.IDENTITY: f"""
        my (?:full |first |last |sur|nick)?name(?: is|'s)|i go by|{AM} called|my pronouns
        (?:reach|contact|e-?mail) me (?:at|on)
        my (?:[a-z]+ )?(?:e-?mail|mobile|number|address|birthday|time ?zone)(?: address| number)?(?: is|'s)
        i {ADV}(?:live|work (?:at|for|as))|{AM} {ADV}(?:based in|from|\\d\\d(?: years old)?(?=\\W*$))|i was born
    """,
    Reason.ERROR: """
        (?:was|were|kept|keeps) (?:hanging|freezing|failing|crashing|dropping|running out)
        (?:sorted|cured|fixed|solved) (?:it|them)
        ^(?:it )?turn(?:ed|s) out (?:that )?the
        (?<!my )(?:errors?|exceptions?|bugs?|outage|crash(?:es|ed|ing)?|time(?:s|d)? ?outs?|deadlock|segfault|oom|leak)
        root cause|workaround|the fix|(?:fixed|solved|resolved) (?:it |this |that )?(?:by|with)
        [a-z]+(?:error|exception)
        (?:build|tests?|job|deploy(?:ment)?|migration|import|script|login|upload|sync|backup) (?:[a-z]+ )?fail(?:s|ed
        ~|ing)
    """,
    Reason.DECISION: f"""
        ^(?:change|set|raise|lower|move|push|update) (?:the|our|my) (?:[a-z]+ ){{1,2}}to (?=[$£€]?\\d)[\\w$£€]+
        ended up (?:choos|pick|go|us)ing
        (?:decided|agreed) (?:to|on|that|against|not)|settled on|opted (?:for|to)
        (?:we|i)(?:'ve| have)? (?:chosen?|picked)
        (?:we'll|we will|i'll|let's|{AM}) (?:go(?:ing)? with|stick(?:ing)? (?:with|to))|let's use|we(?:'ll| will) use
        the decision is|signed off|went with
    """,
    Reason.TODO: f"""
        ^{_ASK}remind me (?:to|about|on|at|that|tomorrow)|to-?do|action item|don't let me forget
        (?:i|we) {ADV}(?:need to|have to|must|have got to|gotta)(?! (?:know|understand|say|admit|ask|go\\W*$))
        i've got to
    """,
    Reason.GOAL: f"""
        (?:my|our|the) (?:[a-z]+ )?(?:goal|aim|objective|target|dream|plan) (?:[a-z]+ ){{0,4}}is
        {AM} {ADV}(?:planning|aiming|training|saving|preparing|hoping|studying for|working towards?|trying to)
        (?:i|we) {ADV}(?:plan|aim|intend|hope|want) to(?! (?:know|ask|see|say|talk|hear|check|understand|chat))
    """,
    Reason.PREFERENCE: f"""
        (?:prefer|enjoy|adore|hate|dislike|detest|loathe)s?|likes|loves|(?:^|i |we |n't |not ){ADV}(?:like|love)
        can't (?:stand|bear|eat|drink|have)|favou?rites?|go-to|fan of|(?:'d|would) rather|gone off|keen on|fond of
        (?:best|better|works?|easier|ideal) for me|(?:agree with|suits?|bothers?|annoys?) me|not my thing
        for me,? always
        {AM} {ADV}(?:not )?{ADV}into|[a-z]+ (?:fan|lover|person)(?=\\W*$)|no-go|vegan|vegetarian|pescatarian|halal
        kosher|teetotal|gluten-free|obsessed with
        i {ADV}(?:don't |do not |no longer )?(?:eat|drink|take|avoid)|passionate about|hobb(?:y|ies)
    """,
    Reason.RESULT: f"""
        {WORK} (?:[a-z]+ ){{0,3}}(?:finished|completed|passed|shipped|deployed|merged|approved|succeeded|done|went live)
        (?:finished|completed|shipped|deployed|merged|submitted|migrated|released|delivered) (?:[a-z0-9]+ ){{0,3}}{WORK}
    """,
    Reason.PROJECT: """
        projects?|clients?|budget|deadline|contract|vendor|launch|milestone|decision[ -]maker|stakeholders?
    """,
}

ENGLISH = Cues(
    filler=cue("""
        (?:oh|ah|um+|uh|hmm+|wow|haha|lol|hey|hi|hello|ok|okay|yeah|yep|yes|btw|fyi|anyway|also|and|but|so|plus)(?!-)
        by the way|just so you know|for (?:the record|context|reference|your information)|to be honest|honestly
        (?:well|no|nope|sure|right|great|cool|thanks|thank you|sorry|good (?:morning|evening|news)|look
        ~|listen)(?=[,.!:])
        as (?:i said|i mentioned|you know)|guess what|one more thing|heads up|p\\.?s(?=[.:])
    """),
    remember=cue("""
        (?:(?:can|could) you )?(?:please )?(?:remember|note|keep in mind|bear in mind|don't forget|make a note)
        ~(?: that| this)?(?! (?:to|when|what|how|the time|me)\\b)(?=[ :,])
        for future reference|important(?=:)
    """),
    correction=cue("""
        actually|correction|(?:i've |i have |i |we've |we )?changed (?:my|our) minds?|on second thoughts?|scratch that
        my (?:mistake|bad)|i (?:was wrong|misspoke|got (?:that|it) wrong|made a mistake|take that back)|i meant?(?= |,)
        (?:no,? )?wait(?=[,.!:])|oops|change of plans?|(?:quick |small )?update(?=[:,])
        that's (?:wrong|not right|outdated)
        let me correct (?:that|myself)|to correct (?:that|myself)|sorry(?=,? (?:it's|it is|make|that should))
    """),
    opener=cue(f"""
        ^(?:i|we|my|our|please|what|how|where|why|(?:can|could|would|do) you|any|always|never|don't|let's|remind me)
        ^(?:the|his|her|their) (?:[\\w'-]+ ){{1,4}}{VERBS}
        ^(?!which|who|that|it|s?he|they|and|but|so|or)[\\w'-]+ (?:is|are)
        ^(?:keep|use|reply|answer|call me|write|tell me|give me|recommend|suggest|find|help me|show me|thanks)
    """),
    subordinate=cue("""
        ^(?:if|when|whenever|unless|since|because|although|though|while|after|before|once|as|every time|in case|for|in
        ~|on|at)
        ^(?:from now|going forward|last|next|this (?:week|month|year|morning)|yesterday|today|tomorrow|these days)
    """),
    pronoun=cue("^(?:he|she|they|it|his|her|their|its)"),
    bare_predicate=cue(f"^{ADV}{HABITS}"),
    person=cue(f"^(?:i|we|(?:my|our) {PEOPLE})"),
    topic=cue(
        r"project (?!is|has|was|budget|deadline|will|for)[\w-]+|(?!the|our|my|this|a )[\w-]+ (?:project|deal|contract)"
    ),
    attribute=cue(
        "^(?:the|its) (?:budget|deadline|decision[ -]maker|owner|lead|sponsor|contact|client|launch|due date)"
    ),
    denials=(
        (re.compile(rf"(?:is not|isn't|'s not) {_OLD}(?:[,;] ?it's|[,;] ?it is|,? but) "), "is "),
        (re.compile(rf"(?:,| and| but| -|—|\.) ?not {_OLD}(?=[.!]?$|;|,(?!\d{{3}}))"), ""),
        (re.compile(rf"^not {_OLD}(?:,? but|,) "), ""),
    ),
    replacement=cue(rf"""
        (?:instead of|rather than|(?:switched|changed|moved|gone|went|raised|increased|cut
        ~|pushed)(?: [\w']+){{0,4}}? from)
        ~ {_OLD}(?= to |[.!]?$|;|,(?!\d{{3}})| now| from now)
    """),
    question=cue(f"""
        \\?\\W*$|^(?:what|who|whose|which|why|how)(?:'s)?(?! i | we )|^(?:where|when)(?:'s| {_AUX})
        ^{_AUX} (?:i|you|we|they|he|she|it|there|this|that|my|the|anyone)|^any (?:ideas?|tips|suggestions|thoughts)
        i(?: was|'m| am)? (?:wonder(?:ing)?|curious)|(?:want|like|need) to (?:know|ask|understand)
    """),
    hypothetical=cue(f"""
        ^were (?:i|we)|^(?:i|we)(?:'d| would) (?!like|rather|prefer|better)[a-z]+|in an? (?:perfect|ideal) world
        ^(?:what if|suppose|supposing|imagine|pretend|let's (?:say|pretend|imagine)|say (?:i|we)|assum(?:e|ing)|if
        ~|had i)
        hypothetically|in theory|for the sake of argument|i wish|if only|if (?:i|we) (?:were|had|could|ever|won)
        (?:i|we|he|she|they) {ADV}(?:might|may|could)|^(?:maybe|perhaps)
        (?:would|'d) (?:probably|be (?:nice|great|cool))
        some ?day|one day i|just kidding|only joking|jk|not sure (?:if|whether)|haven't decided|toying with
    """),
    request=cue(f"""
        ^i(?:'d like| would like| want| need|'m looking for| am looking for) (?:an?|some) (?:[a-z]+ )?{_TEXTS}
        ^{_ASK}(?:don't |do not )?{COMMANDS}(?! (?:{VERBS})(?<!ed))|^(?:let's|let me|please)
        ^i(?: need| want|'d like| would like) (?:you to|(?:some |your )?(?:help|advice|ideas)|an? (?:list|summary
        ~|example))
    """),
    payload=cue(f"""
        ^{_ASK}(?:translate|proofread|rewrite|rephrase|summari[sz]e|correct|edit|polish|check|fix|improve|classify)
        ~ ?.{{0,60}}(?::|the following|below)
        ^{_ASK}(?:translate|proofread|rewrite|rephrase|reword|polish|correct) (?:this|these)(?! (?:code|function|file
        ~|bug))
        ^(?:let's )?(?:pretend|role-?play|imagine)
        ^(?:here is|here's) (?:an?|the) (?:article|e-?mail|story|text|passage)
    """),
    off_record=cue("(?:don't|do not) (?:remember|save|store|record|memori[sz]e) (?:this|that|it)|off the record"),
    transient=cue(f"""
        right now|at the moment(?=\\W*$)|(?:is|are|'s) about to|bear with me|hang on|hold on|all ears
        this evening(?=\\W*$)
        (?:{AM}|i feel|feeling) {ADV}(?:feeling )?{ADV}(?:tired(?! of)|bored(?! of)|hungry|sleepy|thirsty|busy|confused
        ~|lost|back|here
        ~|late)
        (?:{AM}|i feel) {ADV}(?:exhausted|excited|stressed|sad|annoyed|cold|hot|stuck|nervous|happy|good|fine)(?=\\W*$
        ~| today)
        {AM} {ADV}(?:on (?:my way|the (?:bus|train))|running late|heading|about to|browsing|testing|waiting
        ~|having (?:a )?
        ~(?:lunch|dinner|breakfast|coffee))|{AM} just [a-z]+ing|be right back|brb|(?:got|have|need) to (?:go
        ~|run)(?=\\W*$| now)
        (?:going to|gonna|off to|i'll) (?:grab|bed|sleep|head|take a (?:break|nap|shower|look)|log off|call it)
        in a (?:sec|second|minute|moment|bit)|weather|it's {ADV}(?:raining|sunny|snowing|cold|hot|freezing|late)|woke up
    """),
    social=cue(f"""
        ^(?:thanks?|cheers|congrat[a-z]+|good (?:luck|job|to|for)|nice to|glad|hope|sorry|see you|talk|take care|have a
        ~|happy)
        ^(?:you|your|that|sounds|looks|what an?|such an?|no (?:problem|worries)|keep (?:it )?up|can't wait|wish)
        ^(?:this|it)(?:'s| is| was| sounds| looks| must| seems) (?!.*(?:my|our) )(?!.*\\d)(?!called|named)
        ^i {ADV}(?:appreciate|agree|understand|see|bet|hope|apologi[sz]e|don't (?:know|understand|get|follow)
        ~|have no idea)
        ^{AM} {ADV}(?:glad|sorry|sure|not sure|grateful|proud of you|here for|happy (?:to|for))
        ^i {ADV}(?:love|like) (?:you|your|how|that|this|the way)
        ^i'll (?:try|check|think|let you|take a look|give it|get back)
    """),
    hedge=cue("i (?:think|believe|guess|suppose)|probably|apparently|i heard|seems|thinking (?:about|of)|considering"),
    chatter=cue(f"{CHATTER}(?!')"),
    vague=cue(VAGUE),
    aside=cue(f"""
        you|your|^(?:i|we)(?:'ll| will| won't|'d love)|^{AM} {ADV}(?:gonna|excited|looking forward)
        ^i {ADV}(?:feel|felt|know|think|believe|reali[sz]ed?|remember|guess|mean)
    """),
    instruction=cue(f"""
        ^{STYLES}(?: [a-z]+)? only|^(?:quit|stop) (?:saying|using|adding|repeating|asking|calling|[a-z]+[sz]ing)
        ^[a-z]+ .{{0,60}} (?:in|for|on) (?:every|all|each) (?:[a-z]+ )?(?:{REPLIES}|report|reply|answer|message|e-?mail)
        ^{_ASK}(?:always|never) (?!mind|{PAST} |full|good|nice|great|a |here|there|been|seen|heard|thought)[a-z]+
        ^(?:{_ALWAYS}|when(?:ever)? (?:you|i ask|i say|i send|writing|replying|answering)|if (?:i ask|i say|you))
        ~(?:[^,]{{0,80}},)? {_ASK}(?:always |only |{_NO} )?{COMMANDS}
        ^{_ASK}(?:{_NO} )?{COMMANDS}(?:ing)? .{{0,120}}{_ALWAYS}
        ^{_ASK}(?:call me(?! (?:back|at|on|later|tomorrow|when|if|an?)\\b)|address me|refer to me)
        you (?:can|may) call me
        ^{_ASK}(?:reply|respond|answer|speak|talk|write)(?: to)?(?: me)?(?: only)? (?:in|with|using|briefly|concisely
        ~|like)
        ^{_ASK}(?:keep|make|limit|format|start|end|sign|give|put|write|show) (?:me )?
        ~(?:all |of |your |the |my ){{0,3}}{REPLIES}
        ~(?<!the reply)
        ^{_ASK}(?:{_NO}|no|use|using|be|stick to|skip|go easy on|drop|cut|keep (?:it
        ~|things)) (?:[\\w-]+ ){{0,3}}{STYLES}
        ^{_ASK}{_NO} (?:ever )?(?:us|mention|suggest|recommend|call|send|includ|add|ask|apologi|schedul|book|shar
        ~|contact)[a-z]*
        i(?: want| need|'d like| would like|'d prefer| prefer) (?:you to|it if you|that you|when you) (?:be|always|never
        ~|not|stop|keep|use)
        ^{_ASK}be (?:more |less )?(?:direct|blunt|honest|brief|concise|gentle|polite)|^(?:only|exclusively) {COMMANDS}
        you (?:should|must|need to|are to) (?:always|never|only)|^make sure (?:to|you) always|^remember to always
        {REPLIES} (?:[a-z]+ ){{0,3}}(?:should|must|need to|have to)
        ^(?:all|every) .{{1,60}} (?:must|should|has to|have to)
        i(?: want| like| prefer|'d like|'d prefer| need) (?:all |your |my |the |[a-z]+ ){{0,2}}{REPLIES}(?<!reply)
        ^(?:if|when(?:ever)?|every time|each time|any ?time|before|after) (?:you|i (?:ask|say|send|give|paste|share
        ~|mention|write|type))(?! (?:were|had|could|can|get a|have a|finish|are done))[^,?]{{0,80}},
        ~ {_ASK}(?:{_NO} )?(?:{COMMANDS}|link|point|treat|correct|let me know)
        ^{_ASK}(?:ask|check with|confirm with|tell|warn) me (?:first )?(?:before|whenever|if you|when you)
        ^{_ASK}(?:default to|err on the side of|get into the habit of|make a habit of|feel free to [a-z]+ (?:me|my))
        ^{_ASK}assume (?:that )?(?:i|we|my|our)|^{_ASK}(?:stop|quit) [a-z]+ing (?:me|my|your|every|each|all|so)
        ^(?:there's |there is )?no need to (?!worry|rush|hurry|panic|thank)[a-z]+ [a-z]+
        ^you (?:needn't|don't (?:need|have) to) (?!worry|rush|hurry|do that|answer that)[a-z]+
        i(?: want| need| expect|'d like| would like) you to (?:challenge|push back|question|double-check|correct me
        ~|warn|flag|point out|treat|assume|avoid|remember to|tell me (?:when|if))
        i(?:'d| would) (?:rather|prefer|prefer it if) you|i(?:'d| would) appreciate it if you (?:kept|didn't|stopped)
        (?:easier|better|helps) (?:for )?me (?:when|if) you|^{_ASK}be (?:straight|frank|upfront|candid) with me
        ^{_ASK}(?:don't|do not) (?:sugar-?coat|patroni[sz]e|lecture|flatter|guess|hedge|make (?:things|stuff) up)
        ^{_ASK}(?:explain|keep|put|write|format) (?:things|everything|stuff)
        ^{_ASK}use .{{1,40}} (?:everywhere|throughout)
        (?:company|policy|team|boss|manager|legal) (?:requires|mandates|says|insists)|(?:must|should) (?:always|never)
    """),
    one_off=cue(
        "this (?:time|once|one)|just (?:for )?(?:now|today)|for now|right now|this (?:e-?mail|message|question|text)"
    ),
    kinds=tuple((reason, cue(lines)) for reason, lines in _KINDS.items()),
    personal=cue(
        f"""
        ^(?:[\\w'-]+,? ){{0,5}}(?:i|im|we)|my|our|mine|(?:for|with|to|suits?|gives?|makes?) me
        ^(?:the )?{PEOPLE}|^{_DIARY}|^(?:the )?user
    """
    ),
    work=cue(WORK),
    predicate=cue(f"{VERBS}|[a-z]+'s|due|(?<=[a-z]): "),
    lasting=cue(f"""
        ^(?:i|we) {ADV}(?:don't |do not |can't |cannot |can |no longer )?(?!{PAST} |am |did|just|need|want|stand
        ~|owe)[a-z]+
        {AM} {ADV}(?:not )?(?:an?|the|from|in|on|off|married|single|retired|divorced|deaf|blind|self-employed
        ~|[a-z]+-[a-z]+)
        {AM} {ADV}(?:learning|studying|building|writing|reading|working|living|renting|raising|expecting|afraid|scared
        ~|good|bad|doing|dating|looking for an?|taking)
        (?:is|are) (?:now )?(?:my|our) [a-z]+|(?:everyone|people|friends) calls? me
        (?:i've|we've|i have|we have) {ADV}(?:been|got|never|[a-z]+ed|given|gone|taken|quit)|^{_DIARY}|{PEOPLE}
        ^(?:my|our) (?!brain|head|mind|bad|point|question|pleasure|turn)[\\w' -]+ (?:is|are|has|have|[a-z]+s) [\\w$£€]+
        usually|always|never|every|often|rarely|used to|graduated|married|adopted|bought|sold|hired|broke|lost|won|quit
        promoted|fired|engaged|finished|started
        (?:for|to|gives?|makes?) me|upsets? my
    """),
    generic=cue(r"""
        ^(?:an?|one|there (?:is|are)|\d+|number|option|step|the (?:earth|sun|moon|world|first|second|third|last))
    """),
    past=cue(f"(?:i|we|he|she|they|{PEOPLE})(?:'ve| have| has)? {ADV}(?!used to){PAST}|^{_DIARY}"),
    future=cue(
        "will|[a-z]+'ll|going to|due|deadline|upcoming|scheduled|remind|need to|have to|plan(?:ning)?|booked|until|by"
    ),
    fix=cue("fix(?:ed|es)?|solved|resolved|workaround|solution|root cause|caused by|turn(?:ed|s) out|did the trick"),
    report=cue("""
        ^(?:i|we)(?:'ve| have)? (?:just )?(?:updated|changed|renamed|installed|restarted|restored|transferred
        ~|paid) the .*\\d.*
        (?:has|have) been (?:successfully )?(?:escalated|issued|created|updated|processed|approved|shipped|restored
        ~|placed)
        ^(?:done\\W+)?(?:i|we)(?:'ve| have)? (?:now |just |successfully )?(?:deployed|fixed|booked|created|sent|merged
        ~|filed)
        ^(?:done\\W+)?(?:i|we)(?:'ve| have)? (?:now |just |successfully )?(?:migrated|scheduled|cancell?ed|submitted
        ~|refunded)
        ^(?:done\\W+)?(?:i|we)(?:'ve| have)? (?:now |just |successfully )?(?:ordered|reserved|resolved|upgraded
        ~|rolled back)
        (?:has|have) been (?:successfully )?(?:deployed|fixed|booked|sent|merged|cancell?ed|submitted|refunded
        ~|scheduled)
        (?:root cause|the fix|the cause) (?:was|is)|was caused by|(?:completed|finished|deployed) successfully
        failed because
    """),
    guess=cue("""
        might|may|maybe|perhaps|probably|likely|possibly|could|would|should|seems?|sounds?|guess|think|assume|if|usually
        often
        noted|remember|memory|a (?:list|draft|summary|poem|story|table)|below|following|for example
    """),
    prompts=(
        (cue(r"what(?:'s| is) your (?P<what>[a-z' -]{2,30})(?=\?$)"), "My {what} is {answer}"),
        (
            cue(r"(?:have|get|tell me|give me|share|confirm) your (?P<what>[a-z' -]{2,30})(?=(?:, please)?\?$)"),
            "My {what} is {answer}",
        ),
        (cue(r"where (?:do you live|are you based)(?=\?$)"), "I live in {answer}"),
        (cue(r"where do you work(?=\?$)"), "I work at {answer}"),
        (cue(r"how old are you(?=\?$)"), "I am {answer}"),
        (cue(r"what (?:should|can|shall) i call you(?=\?$)"), "Call me {answer}"),
    ),
)
