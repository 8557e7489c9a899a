"""Data augmentation: changes that are made to pairs while a model trains on them."""
