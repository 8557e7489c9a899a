"""File formats in which only some texts are translated, and everything else stays."""
