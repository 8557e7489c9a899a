"""Formats that would be ruined as plain lines, and that no module here reads."""

from seqloom.common.errors import InputError, Option

_AS_DOCX, _AS_XLIFF = "Save it as .docx", "Export its texts as XLIFF or PO"
_AS_MARKDOWN = "Convert it to Markdown or HTML"
# No extension here is a language's usual code, as in corpus.cs or corpus.pl.
_BY_EXTENSIONS = {
    "pdf": ("a PDF", "Translate the document that it was made from"),
    "doc rtf": ("an old Word or RTF document", _AS_DOCX),
    "odt ott fodt pages": ("an OpenDocument or Pages text", _AS_DOCX),
    "pptx ppt odp": ("a presentation", _AS_XLIFF),
    "xlsx xls ods csv parquet": ("a table", "Save the column to translate as plain lines"),
    "jsonl ndjson": ("JSON Lines", "Save the field to translate as plain lines"),
    "epub": ("an EPUB book", "Unpack it, and translate its folder with the format html"),
    "zip tar tgz 7z": ("an archive", "Unpack it, and translate its folder"),
    "tex rst adoc asciidoc": ("LaTeX, reStructuredText or AsciiDoc", _AS_MARKDOWN),
    "mdx ipynb rmd qmd": ("Markdown mixed with code", _AS_MARKDOWN),
    "ass ssa sbv ttml dfxp": ("a format of subtitles", "Convert it to SubRip or WebVTT"),
    "properties strings stringsdict xcstrings resx ftl": ("a message file", _AS_XLIFF),
    "tmx": ("a translation memory", "Save its sources as plain lines"),
    "idml svg": ("a layout or a drawing", _AS_XLIFF),
    "css scss": ("a style sheet", "Translate the pages that use it"),
    "js jsx tsx vue py php java cpp ini toml": ("source code or settings", _AS_XLIFF),
}
UNHANDLED = {name: what for names, what in _BY_EXTENSIONS.items() for name in names.split()}


def refusal(name: str, what: str, remedy: str = _AS_XLIFF) -> InputError:
    return InputError(
        "%s is %s, which seqloom doesn't translate. %s, or give %s if it is plain lines.",
        *(name, what, remedy, Option("format", "text")),
    )
