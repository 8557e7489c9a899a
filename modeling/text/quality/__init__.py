"""Quality estimation: signs of a bad translation, and a confidence that combines them."""
