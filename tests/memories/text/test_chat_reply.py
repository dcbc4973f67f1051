import json
import random

from memories.text.chat_reply import ReplyReader
from tests.fixtures.provider import DONE, event

NAMES = ["choices", "delta", "content", "tool_calls", "function", "arguments", "index", "id", "usage"]


def any_json(chance, depth=4):
    if not depth or chance.random() < 0.2:
        return chance.choice([None, 0, 7, "", "text", True])
    if chance.random() < 0.4:
        return [any_json(chance, depth - 1) for _ in range(2)]
    return {name: any_json(chance, depth - 1) for name in chance.sample(NAMES, 3)}


def test_a_stream_reads_the_same_however_it_is_cut():
    chance = random.Random(1)
    for _ in range(200):
        words = ["".join(chance.choices("aé杭\u2028\n", k=3)) for _ in range(5)]
        wire = b"".join(event({"content": word}) for word in words) + DONE
        wire, size = wire.replace(b"\n", chance.choice([b"\n", b"\r\n", b"\r"])), chance.randint(1, 200)
        reader = ReplyReader(streamed=True)
        for at in range(0, len(wire), size):
            reader.feed(wire[at : at + size])
        assert reader.done and reader.finish() == {"role": "assistant", "content": "".join(words)}


def test_a_chunk_of_any_shape_spoils_nothing_after_it():
    chance = random.Random(1)
    for _ in range(300):
        reader, value = ReplyReader(streamed=True), any_json(chance)
        reader.feed(f"data: {json.dumps(value)}\n\n".encode() + event(value) + event({"content": "End"}))
        assert reader.finish()["content"].endswith("End")
