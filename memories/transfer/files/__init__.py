"""Files as people save them: archives, encodings, JSON, tables and documents, read as a stream of items."""
