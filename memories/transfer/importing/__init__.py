"""Running an import: the upload, the writes, the report, and what an erasure does to them."""
