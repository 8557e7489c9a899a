"""Fast inference: the loop behind `generate()`, its searches, and bf16 and int8 weights.

None of this is needed to understand the model. `generate` decides whether the fast loop can run,
and `prepare` converts the weights.
"""
