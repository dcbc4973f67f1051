"""What an embedder makes of text that is about nothing in particular.

Every model puts unrelated texts some way alike, short ones most of all, and each by its own amount. With that
direction taken out, a product says how much two texts share a topic, on about the same scale for any model.
"""

import numpy as np

from memories.providers.embedder import Embedder
from memories.store.vectors import Floats

PHRASES = (
    *("Hello, how are you?", "Yes, all right.", "Thank you very much.", "What do you think about that?"),
    *("I have something to tell you.", "Please help me with this.", "That is how it is.", "What is it?"),
    *("I see, no problem.", "We talked about it before.", "Let me know if you need anything else.", "I like it."),
    *("嗨，最近还好吗？", "行，没问题。", "非常感谢。", "你觉得怎么样？"),
    *("我有件事想跟你说。", "请帮我处理一下。", "就是这样的。", "这是什么？"),
    *("知道了。", "我们之前聊过这个。", "还有别的需要随时找我。", "我挺喜欢的。"),
)
# The squared length of the phrases' mean vector under the default model.
USUAL = 0.35

_by_model: dict[str, tuple[Floats, float]] = {}


def topic_of(embedder: Embedder, query: Floats) -> Floats:
    """The query's vector without its share of the background. The first call for a model embeds the phrases."""
    if embedder.model_id not in _by_model:
        mean = embedder.embed(PHRASES).mean(axis=0)
        shared = float(mean @ mean)
        # The more of every vector is background, the less room is left in which texts can differ.
        _by_model[embedder.model_id] = (
            mean / np.float32(max(shared, 1e-9) ** 0.5),
            max((1 - USUAL) / max(1 - shared, 0.02), 1),
        )
    direction, scale = _by_model[embedder.model_id]
    return (query - (query @ direction) * direction) * np.float32(scale)
