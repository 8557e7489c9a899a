"""The Transformer of "Attention Is All You Need": attention, positions, layers and stacks."""
