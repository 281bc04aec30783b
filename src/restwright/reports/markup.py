"""HTML and SVG in which text stays text: only what `tag` returns is taken for markup."""

from collections.abc import Iterable
from html import escape

from restwright.reports.text import printable


class Markup(str):
    __slots__ = ()


Content = str | Iterable["Content"]


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """`class_` is the attribute `class`, and `aria_label` is `aria-label`. An attribute of None is left out."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{listed}>{_joined(content)}</{name}>")


def _joined(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return escape("\n".join(map(printable, content.split("\n"))), quote=False)
    return "".join(map(_joined, content))
