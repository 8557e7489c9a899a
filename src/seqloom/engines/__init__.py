"""Chooses what runs a model, torch or CTranslate2, and loads the model for it."""
