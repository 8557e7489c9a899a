"""From text to token ids and back: sentences, placeholders and glossaries. Imports no torch."""
