"""The forms that a text may need, from its format, its name and its description.

A template is filled anew for each request: `?` is a small letter, `^` a capital, `#` a digit and `%` a hex digit.
Hosts and addresses are reserved ones.
"""

import re
from typing import Any

from restwright.readers.refusals import choices
from restwright.spec import Schema
from restwright.words import mentions, snake, vocabulary, words

UUID_TEMPLATE = "%%%%%%%%-%%%%-4%%%-a%%%-%%%%%%%%%%%%"
FORMATS = {
    **dict.fromkeys(("uuid", "uuid4", "guid"), UUID_TEMPLATE),
    **dict.fromkeys(("email", "idn-email"), "????????@example.test"),
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference"), "https://example.test/??????"),
    **dict.fromkeys(("hostname", "idn-hostname"), "??????.example.test"),
    "uri-template": "https://example.test/??????",
    "ipv4": "192.0.2.1#",
    "ipv6": "2001:db8::1%%%",
    "cidr": "192.0.2.0/24",
    "mac": "02:%%:%%:%%:%%:%%",
    "time": "12:30:00Z",
    "duration": "PT1H",
    "password": "Pw-??????^^##!",
    "json-pointer": "/name",
    "relative-json-pointer": "0/name",
    "int32": "1#",
    "int64": "1#",
    "decimal": "1#.50",
}
_BY_NAME = [
    (re.compile(f"(^|_)({names})$"), template)
    for names, template in {
        "e?mails?(_address)?": FORMATS["email"],
        "url|uri|website|homepage|link|href|endpoint|callback|webhook": FORMATS["uri"],
        "host|hostname|domain": FORMATS["hostname"],
        "ip|ip_address": FORMATS["ipv4"],
        "mac|mac_address": FORMATS["mac"],
        "cidrs?|subnet": FORMATS["cidr"],
        "uuid|guid": UUID_TEMPLATE,
        "password|passphrase|secret": FORMATS["password"],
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
# What is tried for a text that is refused without a reason, each with the words that move it to the front.
_LADDER: list[tuple[dict[str, Any], frozenset[str]]] = [
    ({"template": "1#"}, vocabulary("int integer number numeric digits")),
    ({"format": "date-time"}, vocabulary("time timestamp instant")),
    ({"format": "date"}, vocabulary("date day")),
    ({"template": "1h"}, vocabulary("duration ttl interval period timeout expiry lifetime")),
    ({"format": "uuid"}, vocabulary("uuid guid")),
    ({"format": "byte"}, vocabulary("base 64 encoded")),
    ({"template": "{}"}, vocabulary("json object")),
    ({"template": "^^^"}, vocabulary("uppercase code iso letters")),
    ({"format": "uri"}, vocabulary("url uri link http https")),
    ({"format": "email"}, vocabulary("email mail")),
    ({"template": "?????"}, vocabulary("long length lowercase slug")),
    ({"format": "hostname"}, vocabulary("host domain dns")),
    ({"template": "??????.example.test."}, vocabulary("canonical qualified dot zone")),
    ({"template": "1#########"}, vocabulary("digits phone number")),
    ({"format": "duration"}, vocabulary("duration iso")),
    ({"template": "12:30"}, vocabulary("time hh")),
    ({"format": "cidr"}, vocabulary("cidr prefix network subnet")),
    ({"format": "ipv4"}, vocabulary("ip address")),
    ({"format": "mac"}, vocabulary("mac hardware")),
    ({"template": "%" * 32}, vocabulary("hex hash digest")),
    ({"template": "/??????"}, vocabulary("path slash")),
    ({"template": "1.#.#"}, vocabulary("version semver")),
    ({"template": "1#.50"}, vocabulary("decimal amount price")),
]
_ADDRESS = re.compile(
    r"://|@[\w-]+\.|^\d+\.\d+\.\d+\.\d+|^(\w[\w-]*\.)+(com|org|net|io|dev|app|cloud|info|edu|gov|[a-z]{2}(?<!js|md|py|gz))\b",
    re.I,
)
_CLOCK_OR_DURATION = re.compile(r"\d\d?:\d\d(:\d\d)?|PT?\d[\dYMWDTHS.]*|\d+(ms|s|m|h|d)")
_DIRECTIVES = {"yyyy": "%Y", "YYYY": "%Y", "MM": "%m", "dd": "%d", "DD": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
_DATE_PARTS = re.compile("|".join(_DIRECTIVES))
_BACKTICKED = re.compile(r"[`'\"]([\w.:/+-]{1,40})[`'\"]")
LATER = vocabulary(
    "end ends until to due expires expiry expiration deadline before finish checkout out max maximum valid stop "
    "close closes closing departure return"
)
_EARLIER = vocabulary("from start since after min")
_IDENTIFYING = vocabulary("name title slug sku code key id username login handle label identifier isbn email reference")
_PAST = vocabulary("since after created updated modified issued published")
_PROSE = vocabulary("description summary body text content comment note notes message title subject bio reason")
_PICTURES = vocabulary("image avatar photo picture logo icon")
_FEW = vocabulary("quantity qty count page")  # but not 1, which hides a forgotten multiplication
_PLENTY = vocabulary("stock capacity balance inventory seats limit")


def template_for(name: str, schema: Schema) -> str | None:
    key = snake(name)
    by_name = (template for names, template in _BY_NAME if names.search(key))
    return FORMATS.get(schema.get("format", "")) or next(by_name, None)


def rival_forms(name: str, description: str, complaint: str) -> list[dict[str, Any]]:
    """Other forms for a text that was refused: the values that its description lists, and then the usual ones."""
    listed = choices(description) or _BACKTICKED.findall(description)
    said = set(words(f"{name} {description} {complaint}"))
    ladder = sorted(_LADDER, key=lambda rung: said.isdisjoint(rung[1]))
    return [*({"enum": [member]} for member in listed[:4]), *(form for form, _ in ladder)]


def names_a_host(value: object) -> bool:
    """Examples name real hosts, which a service might then call or write to."""
    if isinstance(value, dict | list):
        return any(map(names_a_host, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_ADDRESS.search(value))


def date_layout(example: str) -> str:
    """The format for `strftime`, if an example is only the layout of a date, such as `dd.MM.yyyy`."""
    layout = _DATE_PARTS.sub(lambda part: _DIRECTIVES[part[0]], example)
    return layout if re.fullmatch(r"(%\w|[-./: T])+", layout) and "%Y" in layout else ""


def is_clock_or_duration(value: object) -> bool:
    """A service may give such a text back in another notation: `12:30` as `12:30:00`, or `PT1H` as `01:00:00`."""
    return isinstance(value, str) and bool(_CLOCK_OR_DURATION.fullmatch(value))


def is_later(name: str) -> bool:
    """Whether it is the upper end of a span: `valid_to` and `valid` are, `valid_from` is not."""
    return mentions(name, LATER) and not mentions(name, _EARLIER)


def is_identifying(name: str, schema: Schema) -> bool:
    return not _IDENTIFYING.isdisjoint(words(name)[-1:]) or "unique" in schema.description.lower()


def is_prose(name: str) -> bool:
    return mentions(name, _PROSE)


def is_picture(name: str) -> bool:
    return mentions(name, _PICTURES)


def is_base64(schema: Schema) -> bool:
    return schema.get("format") == "byte" or "base64" in f"{schema.description} {schema.get('contentEncoding')}".lower()


def date_kind(name: str, schema: Schema) -> str:
    """`date`, `date-time` or nothing."""
    stated = schema.get("format")
    if stated:
        return str(stated) if stated in ("date", "date-time") else ""
    if "pattern" in schema.flat or schema.enum or schema.type != "string":
        return ""
    last = "".join(words(name)[-1:])
    return {"date": "date", "birthday": "date", "at": "date-time", "timestamp": "date-time"}.get(last, "")


def usual_days(name: str) -> tuple[int, int]:
    """The range of days from today that suits a date of this name."""
    if "birth" in name.lower() or name == "dob":
        return -11000, -11000
    if is_later(name):
        return 40, 60
    return (-30, -30) if mentions(name, _PAST) else (7, 30)


def usual_numbers(name: str) -> tuple[int, int]:
    if words(name) in (("page",), ("page", "number")):
        return 1, 1
    if is_later(name):
        return 30, 60
    if mentions(name, {"year"}):
        return 1990, 2020
    if mentions(name, _FEW):
        return 2, 3
    return (50, 90) if mentions(name, _PLENTY) else (2, 20)
