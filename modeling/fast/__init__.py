"""Fast inference: the loop behind `generate()`, its searches, and bf16 and int8 weights."""
