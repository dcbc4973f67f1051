"""Trains the judges. It needs torch, which the server never does."""
