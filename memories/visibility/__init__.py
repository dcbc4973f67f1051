"""What of the stored text may be shown now. Readers ask `rule`; the other modules keep the rows that it reads."""
