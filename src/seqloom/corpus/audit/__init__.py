"""Finds what is wrong with a corpus: duplicates, copies and misaligned lines."""
