"""The page that shows what a model attends to."""
