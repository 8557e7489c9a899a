"""Formats whose sentences have inline tags: HTML, Markdown, docx and XLIFF."""
