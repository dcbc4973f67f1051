"""Questions about forgetting, which neither ask for it nor state anything afresh."""

from memories.text.patterns import cue

ASKS_WHETHER = cue("""
    (?:did|didn'?t|have|haven'?t|had|how (?:could|can|did)|why (?:would|do|did)) (?:you|u)(?: [a-z]+)?
    ~ (?:forg[eo]t(?:ten)?|delet(?:e|ed)|eras(?:e|ed)|remov(?:e|ed)|wiped?|los[et])
    [你您](?:是不是|是否|有没有|怎么|咋|为什么|为啥|难道|该不会|竟然|居然)(?![能可该应还不]).{0,16}[忘删]
""")
