"""Conversion from and to the stock transformers classes, and to CTranslate2."""
