"""How much an import takes. docs/import-export.md lists the same figures."""

MIB = 2**20
GIB = 2**30

FILE_BYTES = 4 * GIB
UNPACKED_BYTES = 8 * GIB
ARCHIVE_ENTRIES = 100_000
# Text packs 3 to 20 times, and deflate cannot pass about 1,030. Small archives are harmless at any ratio.
ARCHIVE_RATIO = 500
ARCHIVE_RATIO_FROM_BYTES = 32 * MIB
# A workbook's strings are held in memory while it is read.
WORKBOOK_BYTES = 128 * MIB
# One conversation, row or line is held in memory while it is read.
ITEM_CHARACTERS = 32 * MIB
NESTING = 64
COLUMNS = 1_000
ROWS_ABOVE_HEADER = 50
# A document is read whole.
DOCUMENT_BYTES = 256 * MIB
# Of HTML, and of the XML in a DOCX once it is unpacked.
MARKUP_BYTES = 64 * MIB
PAGES = 5_000
DOCUMENT_CHARACTERS = 10_000_000
PASSAGES = 20_000
CONVERSION_SECONDS = 120
CONVERSION_BYTES = 2 * GIB
