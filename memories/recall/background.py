"""What an embedder makes of text that is about nothing in particular.

Every model puts unrelated texts some way alike, short ones most of all, and each by its own amount. With these
directions taken out, a cosine says how much two texts share a topic, on about the same scale for any model.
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
DIRECTIONS = 3

_by_model: dict[str, Floats] = {}


def background_of(embedder: Embedder) -> Floats:
    """Orthonormal rows. Raises EmbedderUnavailable the first time, if the embedder is."""
    if embedder.model_id not in _by_model:
        directions = np.linalg.svd(embedder.embed(PHRASES), full_matrices=False)[2]
        _by_model[embedder.model_id] = directions[: min(DIRECTIONS, embedder.dimensions // 32)]
    return _by_model[embedder.model_id]
