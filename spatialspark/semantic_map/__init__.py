"""Word fingerprints: their extraction, algebra, files and pictures."""

ATLAS_WORDS = 20_000  # the most frequent; they make a page of about 8 MB
