"""What the sentence judge is given of a message."""

import pytest

from memories.conversations.extraction.reading import readable


def test_of_hundreds_of_lines_only_the_speakers_own_are_read_whatever_their_shape():
    words = ["cache", "worker", "disk", "token", "queue", "socket", "lock"]
    log = [f"npm warn the {one} of {two} is {three}" for one in words for two in words for three in words]
    own = ["Our build fails.", "I use Node 22.", "Any idea why?"]
    assert readable("\n".join([own[0], *log[:200], own[1], *log[200:], own[2]])).split() == " ".join(own).split()


@pytest.mark.parametrize(
    ("line", "count"),
    [("Requirement already satisfied: {0}", 30), ("Marek: I keep {0} at home", 120), ("{0}：我住在苏州", 120)],
)
def test_a_programs_output_and_other_peoples_chat_are_not_read(line, count):
    lines = [line.format(chr(103 + number % 20) * (2 + number // 20)) for number in range(count)]
    assert readable("\n".join(["Look.", *lines, "Why?"])).split() == ["Look.", "Why?"]


def test_a_long_list_about_oneself_is_read_whole():
    listed = "\n".join(f"- I have been to {chr(97 + number % 26) * (2 + number // 26)}" for number in range(120))
    assert readable(listed) == listed
