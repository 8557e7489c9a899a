"""Reads, audits and splits pairs of texts. Imports no torch."""
