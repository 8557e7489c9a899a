"""Puts the maps, the style and the script into one HTML page that needs nothing else."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the server needs `script_hash` without torch
    from .maps import AttentionMap


@dataclass(frozen=True)
class AttentionPage:
    text: str
    translation: str
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        """For notebooks. The frame keeps the page's style and script apart from theirs."""
        return (
            f'<iframe srcdoc="{escape(self.html)}" sandbox="allow-scripts" title="Attention" '
            'style="width: 100%; height: 860px; border: 0"></iframe>'
        )


def render(text: str, translation: str, maps: dict[str, "AttentionMap"]) -> AttentionPage:
    data = json.dumps({kind: _as_data(found) for kind, found in maps.items()}, ensure_ascii=False)
    html = Template(_part("html")).substitute(
        text=escape(text),
        translation=escape(translation),
        data=data.replace("<", "\\u003c"),  # so that no text can end the script element
        style=_part("css"),
        script=_part("js"),
        script_hash=script_hash(),
    )
    return AttentionPage(text, translation, html)


def script_hash() -> str:
    """By which a Content-Security-Policy allows the page's script."""
    return base64.b64encode(hashlib.sha256(_part("js").encode()).digest()).decode()


def _part(kind: str) -> str:
    return files(__package__).joinpath(f"page.{kind}").read_text("utf-8")


def _as_data(found: "AttentionMap") -> dict[str, Any]:
    levels = (found.weights.clamp(0, 1) * 65_535).round().numpy().astype("<u2")
    return {
        "queries": [{"text": piece.text, "marker": piece.marker} for piece in found.queries],
        "keys": [{"text": piece.text, "marker": piece.marker} for piece in found.keys],
        "layers": levels.shape[0],
        "heads": levels.shape[1],
        "weights": base64.b64encode(levels.tobytes()).decode(),
    }
