"""Model in, elsewhere out."""
