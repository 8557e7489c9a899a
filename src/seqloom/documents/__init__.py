"""Subtitles, gettext catalogues and glossaries, as files."""
