"""Limits on input, set above real use. docs/uploads.md lists them."""

FILE_BYTES = 200_000_000
DATASET_BYTES = 2_000_000_000  # through the site. The command takes any size
VIDEO_BYTES = 50_000_000_000  # through the site, in pieces
VIDEO_HOURS = 48
VIDEO_SIDE = 8_192
PIXELS = 250_000_000
FILES_PER_BATCH = 50_000
PATH_LENGTH = 1_000
TAG_LENGTH = 64
NOTE_LENGTH = 5_000
SHEET_BYTES = 50_000_000
SHEET_UNPACKED_BYTES = 500_000_000
SHEET_ROWS = 200_000
SHEET_COLUMNS = 200
REQUESTS_PER_MINUTE = 12_000  # from one address
RESERVED_BYTES = 200_000_000  # of the disk, which uploads leave free
RECOVERY_DAYS = 30  # in which a deletion, merge or decision can be undone


def too_large(most_bytes: int = FILE_BYTES) -> str:
    return f"The file is larger than {most_bytes // 1_000_000:,} MB."
