"""English word classes, shared by the extraction cues and by reconciliation."""

from memories.text.patterns import any_of

PEOPLE = any_of("""
    wife|husband|partner|spouse|girlfriend|boyfriend|fianc[eé]e?|sons?|daughters?|kids?|child(?:ren)?|baby|twins
    mother(?:-in-law)?|father(?:-in-law)?|mum|mom|dad|parents?|sisters?|brothers?|siblings?|aunt|uncle|cousins?|niece
    nephew|grand(?:ma|pa|mother|father|son|daughter|parents|kids)|family|friends?|neighbou?rs?|(?:room|flat|team)mates?
    colleagues?|co-?workers?|boss|manager|landlord|doctor|dentist|teacher|dogs?|cats?|puppy|kitten|pets?
""")
# Of each of these, a person has one at a time.
ROLES = any_of("""
    manager|boss|landlord|dentist|doctor|gp|mentor|coach|supervisor|tutor|therapist|accountant|lawyer|solicitor|trainer
    advis[eo]r|physio|hairdresser|barber|vet|assistant|team lead|[a-z]+ing partner
""")
ADVERBS = any_of("""
    really|also|just|still|now|always|usually|often|never|generally|normally|mostly|mainly|only|currently|recently
    actually|absolutely|totally|definitely|honestly|kind of|much|strongly|finally|already|typically|rarely|quite|do
    all|both|completely|personally|simply|seldom|hardly|sometimes|originally|very|so|pretty|a bit|a little|super
""")
ADV = rf"(?:{ADVERBS} ){{0,3}}"
AM = r"(?:i'?m|i am|we're|we are)"
PAST = any_of("""
    (?!called|named)[a-z]{2,20}(?<!e)ed|agreed|went|got|had|was|were|bought|sold|met|saw|took|made|ran|won|lost|left
    began|became|broke
    built|came|chose|did|drove|flew|found|gave|grew|paid|quit|read|sent|spent|spoke|taught|told|wrote|ate|fell|swam|rode
""")
HABITS = any_of("""
    (?:live|work|love|like|hate|prefer|enjoy|speak|own|use|play|run|drive|ride|eat|drink|take|need|want|manage|lead)s?
    ha(?:ve|s)|teach(?:es)?|stud(?:y|ies)|go(?:es)? to|am|can't|cannot|do(?:es)?n't|do(?:es)? not|never|moved|joined
""")
VERBS = any_of(f"""
    is|are|was|were|has|have|had|will|must|should|needs?|isn't|aren't|won't|can|{HABITS}|{PAST}
    (?:cost|start|end|open|close|expire|require|belong|report|handle|meet|ship|store|keep|sit|hold|happen|want|turn)s?
    (?:renew|pay|come|get|make|listen|support|contain|include|depend|cover|approve|sign|charge|deploy|look|stay)s?
""")
COMMANDS = any_of("""
    write|tell|show|give|explain|describe|list|find|search|look|check|help|make|create|generate|draft|translate|send
    summari[sz]e|rewrite|proofread|fix|debug|calculate|convert|compare|recommend|suggest|book|order|play|open|close|run
    set|turn|add|remove|delete|try|continue|go|stop|start|read|review|print|get|put|change|update|plan|draw|define|say
    compose|brainstorm|multiply|divide|solve|name|outline|invent|rate|rank|count|simplify|elaborate|estimate
    repeat|shorten|expand|pick|choose|sort|analy[sz]e|build|implement|refactor|take|teach|walk|cancel|schedule|do|edit
    use|keep|reply|respond|answer|format|include|avoid|call|address|ask|be|speak|talk|cite|skip|leave|stick|limit|sign
    mention|refer|quote|round|cc|copy|save|default|assume|confirm|end|begin|provide|spell|flag|warn|e-?mail|text|contact
""")
REPLIES = any_of("""
    repl(?:y|ies)|responses|answers|messages|e-?mails|summaries|explanations|reports|outputs?|examples|code samples
    documents|docs|drafts|dates|times|prices|units|measurements|recipes|suggestions|recommendations|commits?
""")
STYLES = any_of(r"""
    markdown|bullet(?: point)?s?|plain (?:text|english|language)|emojis?|jargon|metric|imperial|celsius|fahrenheit
    (?:british|american|uk|us) (?:english|spelling)|\d+ (?:words|characters|sentences|lines)|24-hour|small talk
    concise|brief|formal|informal|casual|tone|preamble|disclaimers?|exclamation marks
""")
WORK = any_of("""
    projects?|clients?|customers?|company|team|budget|deadline|contract|vendor|supplier|invoices?|launch|release|sprint
    meetings?|stand-?ups?|reviews?|office|servers?|database|db|repo(?:sitory)?|branch|api|service|cluster|pipeline|build
    deploy(?:s|ments?)?|staging|production|prod|backend|frontend|app|codebase|config|logs?|backups?|templates?|policy
    orders?|account|tickets?|warehouse|payroll|expenses?|reports?|decision[ -]maker|owner|sponsor|stakeholders?|contact
    lease|rent|mortgage|salary|flight|appointment|wedding|exam|password|code|key|wi-?fi|printer|demo|audit|milestone
    migration|upgrade|rollout|import|tests?|proposal|tender|shipment|delivery|supplies|shifts?|school|class|headquarters
""")
CHATTER = any_of("""
    i|i'm|im|i've|i'll|i'd|me|my|we|we're|we'll|us|our|you|you're|you've|your|it|it's|its|that|that's|this|these|those
    he|she|they|them|there|there's|here|here's|what|how|a|an|the|is|am|are|was|were|be|been|being|do|does|did|don't
    didn't
    have|has|had|haven't|will|won't|would|can|can't|could|should|to|of|for|in|on|at|with|about|and|but|or|so|as|if|not
    no
    too|very|really|just|all|much|lot|lots|bit|more|some|any|one|such|then|now|again|also|still|quite|pretty|up|out|off
    by
    ok|okay|yes|yeah|yep|nope|sure|right|fine|good|great|nice|cool|awesome|amazing|perfect|wonderful|lovely|excellent
    bad
    brilliant|interesting|helpful|useful|fun|funny|true|wrong|better|best|clear|fair|enough|exactly|totally|definitely
    absolutely|thanks?|please|sorry|hello|hi|hey|bye|goodbye|cheers|welcome|morning|afternoon|evening|night|day|today
    later
    soon|time|moment|sec|second|minute|see|know|knew|think|thought|guess|mean|meant|get|got|understand|understood|agree
    agreed|like|love|loved|need|needed|want|wanted|help|helped|helps|try|tried|look|looks|looking|sounds?|seems?|makes?
    hate(?= (?:it|them|that|this))
    made|sense|works?|worked|go|going|gonna|say|said|ask|asking|check|done|do|doing|let|let's|keep|mind|idea|ideas|point
    questions?|answer|things?|stuff|something|anything|nothing|everything|way|problem|worries|well|wow|oh|back|shot|look
    forgot|forget|remember|see|hear|glad|happy|appreciate|advice|suggestions?|tips?|plan|same|never|maybe|take|give
    ready
    figured?|sorted|found|already|anyway|actually|new|next|last|first|other|else|wait|kind|hard|easy|tough|feel|feeling
""")
VAGUE = any_of("""
    (?:dream|goal|journey|path|passion|progress|challenge|experience|moment|effort|step|change|chance|feeling|other)s?
    life|lives|world|people|future|joy|peace|strength|hope|support|difference|impact|success|purpose|energy|vibes?|blast
    motivat[a-z]+|inspir[a-z]+|encourag[a-z]+|excit[a-z]+|determin[a-z]+|important|positive|proud|grateful|thankful
    lucky
    blessed|special|meaningful|rewarding|worth|super|truly|always|even|ever|every|everyone|myself|own|through|down|into
    stay(?:ing)?|keep(?:s|ing)?|push(?:ing)?|working|trying|making|getting|giving|gives?|felt|feels|realiz[a-z]+|believe
    matters?|forward|together|awful|terrible|sad|upset|worried|scared|nervous|stressed|confused|frustrat[a-z]+|stoked
    glad
    thrilled|curious|big|little|real|sometimes|lately|recently|when|because|why|who|which|from|than|couldn't|quit|those
    happen[a-z]*|start(?:ed|ing)?|come|came|put|share[ds]?|learn(?:ed|t)?|best|most|only|kinda|around|over|yet|able
""")
