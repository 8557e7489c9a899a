"""Pairs in, model out."""
