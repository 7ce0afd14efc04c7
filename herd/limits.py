"""Limits on input, set above real use. docs/uploads.md lists them."""

FILE_BYTES = 200_000_000
PIXELS = 250_000_000
FILES_PER_BATCH = 50_000
PATH_LENGTH = 1_000
TAG_LENGTH = 64
