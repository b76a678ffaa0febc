"""Random field values and printed text."""
