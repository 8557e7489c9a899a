"""Trains a model on pairs of texts: tokenizer, batching, loss, optimiser and schedule."""
