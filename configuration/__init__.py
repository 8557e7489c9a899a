"""What every other folder builds on: the model's configuration and the error for bad input."""
