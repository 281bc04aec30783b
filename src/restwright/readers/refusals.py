"""What a refusal says: which inputs it is about, and what it wants of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from restwright.spec import Schema
from restwright.words import snake, vocabulary

_WHERE = ("loc", "path", "field", "param", "property", "pointer", "instancePath", "propertyPath", "attr", "name", "key")
_WHAT = ("msg", "message", "defaultMessage", "description", "detail", "reason", "error", "code")
_IRRELEVANT = vocabulary(
    "url path instance type info timestamp time request_body trace stack doc_url trace_id request_id error_id"
)
_ENVELOPE_KEYS = vocabulary("status status_code title errors details success errno")
_SUCCESS_FLAGS = vocabulary("success ok succeeded is_success")
_ABSENT = re.compile(
    r"required|missing|blank|not be (empty|null)|is empty|must have|must be (provided|set|specified|given)", re.I
)
_NO_SUCH_RECORD = re.compile(
    r"not? (be )?found|not exist|n't exist|foreign key|no such|unknown(?! (field|prop|param))|invalid pk|names no"
    r"|not find|existing|not belong",
    re.I,
)
_TAKEN = re.compile(r"already|unique|duplicate|taken|in use", re.I)
_MALFORMED = re.compile(r"valid|format|pattern|type|expected|required|unknown", re.I)
_BAD_ADDRESS = re.compile(r"valid.{0,12}e-?mail|e-?mail.{0,40}(valid|domain)|special-use", re.I)
_PATTERN = re.compile(
    r"""(?:must|should|not) match(?: (?:the )?(?:required )?(?:pattern|regexp?|regular expression))?:? """
    r"""(?:["'/](.+)["'/]|(\^\S+))"""
)
_MISSING_NAME = re.compile(
    r"^(\w+) (?:should|must) not be (?:empty|null|blank)|for '(\w+)' failed on the 'required'|"
    r"""required property ['"](\w+)|['"`](\w+)['"`] is (?:a )?required|^(\w+) is required|"""
    r"""[Mm]issing (?:required )?(?:field|param|parameter|key):? ['"`]?(\w+)|^[Mm]issing ['"`]?(\w+)['"`]?$"""
)
_LIST_OPENING = re.compile(
    r"(?:one of|should be|must be(?= ['\"])|allowed|valid (?:values|choices|options)|supported|accepted|expected"
    r"|possible values|e\.g\.|such as|for example)(?P<rest>.{0,300})",
    re.I | re.S,
)
_QUOTED = re.compile(r"""['"`]([^'"`\s][^'"`]{0,59})['"`]""")
_LIST_FILLERS = vocabulary("or and are is only values value the following of a an")
_NUMBER = r"\s*(-?\d{1,9})(\s*(?:char|letter))?"
_LEAST = r"at least|greater than or equal to|not? (?:be )?less than|minimum(?: value| length)?(?: of| is)?|between|>="
_MOST = (
    r"at most|less than or equal to|not? (?:be )?(?:more|greater|longer) than|not exceed"
    r"|maximum(?: value| length)?(?: of| is)?|between \d+ and|<="
)
_BOUNDS = [
    (re.compile(f"(?:{phrase}){_NUMBER}", re.I), side, shift)
    for phrase, side, shift in (
        (_LEAST, "min", 0),
        (_MOST, "max", 0),
        ("be greater than|be more than", "min", 1),
        ("be less than|be fewer than", "max", -1),
    )
]
_MULTIPLE = re.compile(r"multiples? of (\d{1,6})", re.I)
_FORMATS = {
    "e-?mail": "email",
    "url|uri": "uri",
    "uuid": "uuid",
    "date.?time|timestamp|iso.?8601|rfc.?3339": "date-time",
    "date": "date",
    "duration": "duration",
    "mac": "mac",
    "cidr|prefix|network": "cidr",
    "ip|ipv4": "ipv4",
    "base64": "byte",
}
_TYPE = re.compile(r"(?:be|expected|not) (?:an? |of type |a valid )?(integer|number|boolean|array|list|object)\b", re.I)
_MEDIA_TYPE = re.compile(r"\b(?:application|text)/[\w.+-]*\w")
_VARYING = re.compile(r"[\w-]*\d[\w.:-]*")
_DEEPEST = 6
_MOST_ITEMS = 20


@dataclass(frozen=True)
class Complaint:
    where: str  # the input as the service names it; often empty
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message

    @property
    def is_of_absence(self) -> bool:
        return bool(_ABSENT.search(self.message))


def complaints(body: Any, where: str = "", depth: int = 0) -> Iterator[Complaint]:
    """Reads the error formats of common frameworks."""
    if isinstance(body, str):
        yield Complaint(where, body[:2000])
    elif isinstance(body, list) and depth < _DEEPEST:
        for item in body[:_MOST_ITEMS]:
            yield from complaints(item, where, depth + 1)
    elif isinstance(body, dict) and depth < _DEEPEST:
        located = _located(body) if depth else None
        if located:
            yield located
            return
        for key, child in body.items():
            # A list or a sentence under a field's name is a complaint about it. One word there is the envelope's own.
            is_sentence = isinstance(child, str) and " " in child
            is_own_word = isinstance(child, str) and not is_sentence and not depth
            is_about_field = isinstance(child, list) or (is_sentence and depth > 0)
            if snake(key) in _IRRELEVANT and not is_about_field:
                continue
            is_envelope = snake(key) in _ENVELOPE_KEYS and (not is_about_field or key in ("errors", "details"))
            is_message = key in ("message", "detail") or (key in _WHAT and not isinstance(child, list))
            yield from complaints(child, "" if is_own_word or is_envelope or is_message else key, depth + 1)


def _located(body: dict[str, Any]) -> Complaint | None:
    """One entry of a list of errors, such as `{"field": "name", "message": "is required"}`."""
    place = next((body[key] for key in _WHERE if isinstance(body.get(key), str | list)), None)
    source = body.get("source")
    if isinstance(source, dict) and isinstance(source.get("pointer"), str):
        place = source["pointer"].rpartition("/")[2]
    message = next((body[key] for key in _WHAT if isinstance(body.get(key), str)), None)
    if place is None or not message:
        return None
    return Complaint(place if isinstance(place, str) else ".".join(map(str, place)), message)


def gist(said: list[Complaint], sent: list[str]) -> str:
    """What a refusal says, without the parts that differ from one request to the next."""
    text = "; ".join(sorted(map(str, said)))
    for value in sorted(sent, key=len, reverse=True):
        if len(value) > 3:
            text = text.replace(value, "#")
    return _VARYING.sub("#", text)[:600]


def misses_a_record(text: str) -> bool:
    return bool(_NO_SUCH_RECORD.search(text))


def refuses_the_form(text: str) -> bool:
    return bool(_MALFORMED.search(text))


def says_it_is_taken(text: str) -> bool:
    return bool(_TAKEN.search(text))


def offers_alternatives(text: str) -> bool:
    return " or " in text or "one of" in text


def refuses_mail_domain(text: str) -> bool:
    return bool(_BAD_ADDRESS.search(text))


def media_types(text: str) -> list[str]:
    """Those that a 415 names, and the one that a PATCH most often wants."""
    return [*_MEDIA_TYPE.findall(text), "application/merge-patch+json"]


def success_flag(names: list[str]) -> str | None:
    """The field of an envelope that says whether a request was carried out."""
    return next((name for name in names if snake(name) in _SUCCESS_FLAGS), None)


def missing_name(complaint: Complaint) -> str:
    """The input that is said to be absent, which the document need not have."""
    match = _MISSING_NAME.search(complaint.message)
    if match:
        return next(filter(None, match.groups()))
    return complaint.where.removeprefix("body.") if complaint.is_of_absence else ""


def choices(text: str) -> list[str]:
    """The values that a refusal or a description lists."""
    opening = _LIST_OPENING.search(text)
    if not opening:
        return []
    rest = opening["rest"]
    quoted = _QUOTED.findall(rest)
    if quoted:
        return list(dict.fromkeys(quoted))[:_MOST_ITEMS]
    listing = re.split(r"[:\[(]", rest, maxsplit=1)[-1]
    members = re.split(r"[,|*\n]|\bor\b|\band\b", re.split(r"[\])]|\n\n|\.(?:\s|$)", listing)[0])
    single = [[word for word in member.split() if word.lower() not in _LIST_FILLERS] for member in members]
    found = [member[0] for member in single if len(member) == 1]
    return found[:_MOST_ITEMS] if len(found) > 1 or listing != rest or "e.g" in opening[0][:4] else []


def constraints(message: str, schema: Schema) -> dict[str, Any]:
    """What a complaint demands of an input, as JSON Schema keywords."""
    pattern = _PATTERN.search(message)
    if pattern:
        return {"pattern": pattern[1] or pattern[2]}
    learned = _bounds(message, schema)
    multiple = _MULTIPLE.search(message)
    if multiple and int(multiple[1]):
        learned["multipleOf"] = int(multiple[1])
    wanted = _TYPE.search(message)
    if wanted and schema.type in ("string", "", "number") and wanted[1].lower() != schema.type:
        return {"type": wanted[1].lower().replace("list", "array")}
    if schema.type in ("string", ""):
        for phrase, name in _FORMATS.items():
            if re.search(rf"(valid|be an?|format\W*|parse|decode)\s+({phrase})\b", message, re.I):
                return learned | {"format": name, "type": "string"}
    members = choices(message)
    if members and not learned and schema.type == "integer":
        numbers = [int(member) for member in members if member.isdecimal()]
        return {"enum": numbers} if numbers else {}
    return {"enum": members} if members and not learned and schema.type in ("string", "") else learned


def _bounds(message: str, schema: Schema) -> dict[str, Any]:
    learned: dict[str, Any] = {}
    for bound, side, shift in _BOUNDS:
        match = bound.search(message)
        if not match:
            continue
        if match[2] or schema.type == "string":
            keyword = f"{side}Length"
        elif schema.type == "array":
            keyword = f"{side}Items"
        else:
            keyword = f"{side}imum"
        learned.setdefault(keyword, int(match[1]) + shift)
    return learned
