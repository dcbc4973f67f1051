"""Labelled utterances and pairs of statements, and their scoring."""
