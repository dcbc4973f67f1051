"""What each supported format means: its items, turned into memories and conversations."""
