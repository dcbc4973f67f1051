"""Finds the few memories and messages that matter to a query."""

from memories.recall.engine import recall
from memories.recall.log import flush_recalls, log_recall
from memories.recall.query import Item, LeftOut, Reason, Recalled, RecallQuery
from memories.recall.scores import RELEVANT
from memories.recall.search import search_memories
