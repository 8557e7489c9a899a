"""Rules that make a segment look like the training text, and its translation like the segment."""
