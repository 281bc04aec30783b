"""Realistic strings from formats and field names. Hosts and addresses are reserved ones."""

import base64
import random
import re
from collections.abc import Iterator

from restwright.spec import Schema
from restwright.values.markers import RelativeDate, Unique
from restwright.values.patterns import MAX_LENGTH, matching
from restwright.words import escape_template, mentions, snake, vocabulary, words

MAIL_DOMAINS = ("example.test", "example.com")  # both are reserved, but some validators refuse the first
UUID_TEMPLATE = "%%%%%%%%-%%%%-4%%%-a%%%-%%%%%%%%%%%%"
LATER = vocabulary(
    "end ends until to due expires expiry expiration deadline before finish checkout out max maximum valid stop "
    "close closes closing departure return"
)
_EARLIER = vocabulary("from start since after min")
IDENTIFYING = vocabulary("name title slug sku code key id username login handle label identifier isbn email reference")
_PAST = vocabulary("since after created updated modified issued published")
_PROSE = vocabulary("description summary body text content comment note notes message title subject bio reason")
_NOUNS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "iris", "lotus", "maple", "otter")
_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
_FORMATS = {
    "uuid": UUID_TEMPLATE,
    **dict.fromkeys(("uuid4", "guid"), UUID_TEMPLATE),
    **dict.fromkeys(("email", "idn-email"), "????????@example.test"),
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference"), "https://example.test/??????"),
    **dict.fromkeys(("hostname", "idn-hostname"), "??????.example.test"),
    "uri-template": "https://example.test/??????",
    "ipv4": "192.0.2.1#",
    "ipv6": "2001:db8::1%%%",
    "time": "12:30:00Z",
    "duration": "PT1H",
    "password": "Pw-??????^^##!",
    "json-pointer": "/name",
    "relative-json-pointer": "0/name",
    "int32": "1#",
    "int64": "1#",
    "decimal": "1#.50",
}
_NAMES = [
    (re.compile(f"(^|_)({names})$"), template)
    for names, template in {
        "e?mails?(_address)?": _FORMATS["email"],
        "url|uri|website|homepage|link|href|endpoint|callback|webhook": _FORMATS["uri"],
        "host|hostname|domain": _FORMATS["hostname"],
        "ip|ip_address": _FORMATS["ipv4"],
        "uuid|guid": UUID_TEMPLATE,
        "password|passphrase|secret": _FORMATS["password"],
        "phone|mobile|telephone|phone_number": "+120255501##",
        "colou?r": "\\#%%%%%%",
        "currency(_code)?": "EUR",
        "country(_code)?": "DE",
        "language|lang|locale": "en",
        "time_?zone|tz": "UTC",
        "zip|zip_code|postcode|postal_code": "1####",
        "address|street": "1# Mill Lane",
        "version": "1.#.##",
        "cron": "0 9 * * *",
        "(mime|content|media)_type": "text/plain",
        "file_?name|file_?path": "????????.txt",
    }.items()
]
_ADDRESS = re.compile(
    r"://|@[\w-]+\.|^\d+\.\d+\.\d+\.\d+|^(\w[\w-]*\.)+(com|org|net|io|dev|app|cloud|info|edu|gov|[a-z]{2}(?<!js|md|py|gz))\b",
    re.I,
)
_RESERVED = (
    *(_FORMATS[kind] for kind in ("uri", "email", "hostname", "ipv4")),
    *("http://example.test/??????", "https://example.test"),
    *("https://??????.example.com", "??????@example.com", "??????.example.com"),  # for a pattern that lists endings
)


def names_a_host(value: object) -> bool:
    """Examples name real hosts, which a service might then call or write to."""
    if isinstance(value, dict | list):
        return any(map(names_a_host, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_ADDRESS.search(value))


def is_later(name: str) -> bool:
    """Whether it is the upper end of a span: `valid_to` and `valid` are, `valid_from` is not."""
    return mentions(name, LATER) and not mentions(name, _EARLIER)


def is_identifying(name: str, schema: Schema) -> bool:
    last = words(name)[-1:]
    return bool(last and last[0] in IDENTIFYING) or "unique" in schema.description.lower()


def date_kind(name: str, schema: Schema) -> str:
    """`date`, `date-time` or nothing."""
    if stated := schema.get("format"):
        return str(stated) if stated in ("date", "date-time") else ""
    if "pattern" in schema.flat or schema.enum or schema.type != "string":
        return ""
    last = words(name)[-1:]
    return "date" if last in (("date",), ("birthday",)) else "date-time" if last in (("at",), ("timestamp",)) else ""


def candidates(name: str, schema: Schema, rng: random.Random, mail_domain: str) -> Iterator[str]:
    """Strings to try, the most natural first."""
    kind = schema.get("format", "")
    if dated := date_kind(name, schema):
        days = rng.randint(40, 60) if is_later(name) else -30 if mentions(name, _PAST) else rng.randint(7, 30)
        yield RelativeDate.of(-11000 if "birth" in name.lower() or name == "dob" else days, dated == "date-time")
    examples = [e for e in schema.get("examples", ()) if isinstance(e, str) and e and not names_a_host(e)]
    identifying = is_identifying(name, schema)
    if kind not in _FORMATS or not identifying:
        for example in examples:
            yield from _made_unique(example, rng) if identifying else [example]
    if isinstance(default := schema.get("default"), str) and default and not identifying and not names_a_host(default):
        yield default
    if kind == "byte" or "base64" in f"{schema.description} {schema.get('contentEncoding')}".lower():
        is_image = mentions(name, {"image", "avatar", "photo", "picture", "logo", "icon"})
        yield _PIXEL if is_image else base64.b64encode(f"{rng.choice(_NOUNS)} {rng.random()}\n".encode()).decode()
    key = snake(name)
    if template := _FORMATS.get(kind) or next((text for names, text in _NAMES if names.search(key)), None):
        template = template.replace(f"@{MAIL_DOMAINS[0]}", f"@{mail_domain}")
        yield Unique.of(template, rng) if re.search("[?^#%]", template) else template
    word = rng.choice(_NOUNS)
    shortest, longest = min(schema.get("minLength", 0), MAX_LENGTH), schema.get("maxLength", MAX_LENGTH)
    template = f"{word.title()} {rng.choice(_NOUNS)} ??????" if mentions(name, _PROSE) else f"{word}??????"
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
    if extend and len(text) > 3:
        yield Unique.of(escape_template(text) + ("^" if text.isupper() else "#" if text.isdigit() else "?") * 6, rng)
    for small, capital in (("?", "^"), ("%", "#"), ("", "")):
        tail = "".join(
            "#" if c in "0123456789" else (c.islower() and small) or (c.isupper() and capital) or escape_template(c)
            for c in text[-8:]
        )
        yield Unique.of(escape_template(text[:-8]) + tail, rng)
