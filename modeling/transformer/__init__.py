"""The Transformer of "Attention Is All You Need" (Vaswani et al. 2017).

Read it in this order: embeddings, positions, attention, masks, feed_forward, layers, stacks and
labels. They use four small helpers: cache, dropout, input_checks and outputs. base_model
is for callers who want hidden states, and the model itself doesn't use it.
"""
