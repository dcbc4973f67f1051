"""Chats in which something is forgotten, deleted or corrected, and what every reader shows afterwards."""
