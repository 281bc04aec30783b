"""Realistic strings from formats and field names. Hosts and addresses are reserved ones."""

import base64
import random
import re
from collections.abc import Iterator
from datetime import datetime

from restwright.readers import forms
from restwright.readers.forms import FORMATS, date_kind, is_identifying, names_a_host
from restwright.readers.keys import is_uuid
from restwright.spec import Schema
from restwright.values.files import sample_file
from restwright.values.markers import RelativeDate, Unique
from restwright.values.patterns import MAX_LENGTH, matching
from restwright.words import escape_template

MAIL_DOMAINS = ("example.test", "example.com")  # both are reserved, but some validators refuse the first
_NOUNS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "iris", "lotus", "maple", "otter")
_RESERVED = (
    *(FORMATS[kind] for kind in ("uri", "email", "hostname", "ipv4")),
    *("http://example.test/??????", "https://example.test"),
    *("https://??????.example.com", "??????@example.com", "??????.example.com"),  # for a pattern that lists endings
)


def candidates(name: str, schema: Schema, rng: random.Random, mail_domain: str) -> Iterator[str]:
    """Strings to try, the most natural first."""
    kind = schema.get("format", "")
    for layout in filter(None, (forms.date_layout(str(example)) for example in schema.get("examples", ()))):
        day = RelativeDate.of(rng.randint(*forms.usual_days(name)), with_time=True)
        yield datetime.fromisoformat(day).strftime(layout)
    if dated := date_kind(name, schema):
        yield RelativeDate.of(rng.randint(*forms.usual_days(name)), dated == "date-time")
    examples = [e for e in schema.get("examples", ()) if isinstance(e, str) and e and not names_a_host(e)]
    identifying = is_identifying(name, schema)
    if kind not in FORMATS or not identifying:
        for example in examples:
            yield from _made_unique(example, rng) if identifying else [example]
    if isinstance(default := schema.get("default"), str) and default and not identifying and not names_a_host(default):
        yield default
    if forms.is_base64(schema):
        content = f"{rng.choice(_NOUNS)} {rng.random()}\n".encode()
        yield base64.b64encode(sample_file("image/png") if forms.is_picture(name) else content).decode()
    if template := forms.template_for(name, schema):
        template = template.replace(f"@{MAIL_DOMAINS[0]}", f"@{mail_domain}")
        yield Unique.of(template, rng) if re.search("[?^#%]", template) else template
    word = rng.choice(_NOUNS)
    shortest, longest = min(schema.get("minLength", 0), MAX_LENGTH), schema.get("maxLength", MAX_LENGTH)
    template = f"{word.title()} {rng.choice(_NOUNS)} ??????" if forms.is_prose(name) else f"{word}??????"
    yield Unique.of(template.ljust(shortest, "?")[-longest:] if longest else "", rng)
    yield from examples
    if re.search(r"://|:\\/|@|\\\.", schema.get("pattern", "")):  # a match made at random could be a real address
        yield from (Unique.of(template, rng) for template in _RESERVED)
    for repeat in (10, 10, 10, 4, 2, shortest + 2, shortest * 2 + 2, 1, 10, 20) * 2 if "pattern" in schema.flat else ():
        if (text := matching(schema.flat["pattern"], rng, repeat)) is not None:
            yield from _made_unique(text, rng, extend=False) if identifying else ()
            yield text
            yield text.ljust(shortest, text[-1:] or "a")[:longest]
    yield from (e for e in schema.get("examples", ()) if isinstance(e, str))  # a pattern may insist on one host


def _made_unique(text: str, rng: random.Random, extend: bool = True) -> Iterator[Unique]:
    """Variations that keep the look of a value: a suffix, or its last characters drawn anew."""
    if is_uuid(text):
        yield Unique.of(FORMATS["uuid"], rng)
    if extend and (len(text) > 3 or text.islower()):  # a short code in capitals has a fixed length
        yield Unique.of(escape_template(text) + ("^" if text.isupper() else "#" if text.isdigit() else "?") * 6, rng)
    for small, capital in (("?", "^"), ("%", "#"), ("", "")):
        tail = "".join(
            "#" if c in "0123456789" else (c.islower() and small) or (c.isupper() and capital) or escape_template(c)
            for c in text[-8:]
        )
        yield Unique.of(escape_template(text[:-8]) + tail, rng)
