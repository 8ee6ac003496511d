"""The limits on an input's size."""

MAX_FILE_BYTES = 20 * 10**9
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
# Excel pads rows with empty cells up to its own width.
MAX_ROW_CELLS = 16_384
MAX_POST_CHARS = 200_000
MAX_LINE_CHARS = 10_000_000
MAX_JSON_CHARS = 10**9
MAX_NESTING = 100
# Real posts compress about ten to one, so a small file that keeps growing is refused early.
MAX_EXPANSION_RATIO = 200
MIN_EXPANSION_BYTES = 250 * 10**6
# What a cell counts for under those two limits, apart from its text.
BYTES_PER_CELL = 16
MIN_WORKBOOK_MEMORY_BYTES = 600 * 10**6
