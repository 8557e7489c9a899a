"""A run of `seqloom train`: its options, its checkpoints, and resuming it."""
