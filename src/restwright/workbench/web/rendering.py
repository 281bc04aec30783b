"""Templates and their filters. Everything is escaped; only the filters' own tags are markup."""

import difflib
import json
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from restwright.reports.text import count
from restwright.workbench.review.history import STATUSES
from restwright.workbench.review.metrics import Ratio
from restwright.workbench.review.prose import ROLES
from restwright.workbench.review.scripts import OUTCOMES
from restwright.workbench.review.settings import in_settings_terms

# Without the token no style sheet can be fetched, so this one is in the page.
REFUSAL_STYLE = (
    ":root { color-scheme: light dark } body { max-width: 34em; margin: 18vh auto; padding: 0 20px; "
    "font: 15px/1.5 system-ui, sans-serif } h1 { font-size: 22px } input, button { padding: 6px 10px; font: inherit }"
)


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    text = _templates.get_template(f"{template}.html").render(request=request, status=status, **values)
    return Response(text.encode(errors="replace"), status, media_type="text/html")


def problem(request: Request, status: int, message: str, tip: str, template: str = "error") -> Response:
    """As JSON for the API, and otherwise as a page."""
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"message": message.encode(errors="replace").decode(), "tip": tip}, status)
    return render(request, template, status, message=message, tip=tip)


def _highlighted(code: str) -> list[Markup]:
    html = highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


def _diff(code: str, original: str) -> list[tuple[str, str]]:
    kinds = {"+": "added", "-": "removed", "@": "hunk"}
    lines = list(difflib.unified_diff(original.splitlines(), code.splitlines(), lineterm=""))[2:]
    return [(kinds.get(line[:1], ""), line) for line in lines]


def _quoted_code(text: str) -> Markup:
    """Messages and summaries put names between backticks."""
    parts = enumerate(re.split(r"`([^`]+)`", text))
    return Markup().join(Markup("<code>%s</code>") % part if index % 2 else part for index, part in parts)


def _pieces(sentence: str) -> list[str]:
    """Text and the operations named in it, by turns."""
    return re.split(r"\(((?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /[^\s()]*)\)", sentence)


def _tail(path: str, width: int) -> str:
    """The last segments that fit: nested paths differ at their ends."""
    if len(path) <= width:
        return path
    short = re.sub(r"\{[^{}]*\}", "{}", path)
    if len(short) <= width:
        return short
    end = short[1 - width :]
    return f"…{end[max(end.find('/'), 0) :]}"


def _percent(ratio: Ratio) -> str:
    """100% is kept for what is complete."""
    if ratio.value is None:
        return "\N{EN DASH}"
    return f"{min(round(100 * ratio.value), 100 if ratio.value >= 1 else 99)}%"


def _pretty(text: str) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    return text


def _when(moment: float) -> Markup:
    date = datetime.fromtimestamp(moment, UTC)
    return Markup('<time datetime="%s" title="%s">%s</time>') % (date.isoformat(), _date(moment), _ago(moment))


def _date(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%d %b %Y, %H:%M} UTC"


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    highlighted=_highlighted,
    diff=_diff,
    coded=_quoted_code,
    pieces=_pieces,
    tail=_tail,
    percent=_percent,
    pretty=_pretty,
    settings_terms=in_settings_terms,
    json=partial(json.dumps, indent=2, ensure_ascii=False),
    ago=_when,
    date=_date,
    counted=count,
)
_templates.globals.update(Ratio=Ratio, OUTCOMES=OUTCOMES, ROLES=ROLES, STATUSES=STATUSES, REFUSAL_STYLE=REFUSAL_STYLE)
