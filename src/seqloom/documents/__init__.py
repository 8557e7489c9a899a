"""File formats in which only some texts are translated: subtitles and gettext catalogues."""
