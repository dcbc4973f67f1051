"""Rules about text in Chinese and English. No Django, no I/O."""
