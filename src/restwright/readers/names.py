"""What the name of an input or a field suggests."""

from restwright.spec import Schema
from restwright.words import mentions, noun, singular, snake, vocabulary, words

KEY_WORDS = vocabulary("id uuid guid key slug name number code")
ADDRESSES = ("url", "self", "href", "uri")  # fields in which a record shows its own address
ENVELOPES = vocabulary("data result item record payload resource entity")
LABELS = ("name", "title", "label", "slug", "key", "body", "text", "content", "description")
_ID_ENDINGS = vocabulary("id ids uuid sid")
_VERSIONS = vocabulary("version revision rev etag sha hash checksum digest")
_VERSION_QUALIFIERS = vocabulary("expected current last lock row resource content")
_SECRETS = vocabulary("password passwd secret passphrase token")
_CREDENTIALS = vocabulary("apikey auth authorization credential credentials signature session jwt otp pin pwd cookie")
_PEOPLE = vocabulary("user username owner login collaborator assignee member author reviewer")
_INITIALISES = vocabulary("init initialize initialise")
_AMOUNTS = vocabulary(
    "page rating score vote version revision level priority rank limit quota count size amount price fee discount tax "
    "quantity stock inventory weight balance budget credit deposit payment bid year month week day"
)
_MEASURES = vocabulary(
    "qty total cost capacity age length width height depth duration second minute hour cent percent offset timeout "
    "max min maximum minimum position"
)
_KINDS = vocabulary("type kind model")
_REPEATS = vocabulary("confirm confirmation repeat again 2")
_FAMILIES = {"image": "image/png", "video": "video/mp4", "audio": "audio/wav", "text": "text/plain"}
_FILE_WORDS = {
    **dict.fromkeys(("image", "avatar", "photo", "picture", "logo", "icon", "png"), "image/png"),
    **dict.fromkeys(("jpeg", "jpg"), "image/jpeg"),
    "pdf": "application/pdf",
    "csv": "text/csv",
    "zip": "application/zip",
    "json": "application/json",
}
_LARGEST_INT32 = 2**31 - 1


def looks_like_id(name: str, schema: Schema) -> bool:
    return not _ID_ENDINGS.isdisjoint(words(name)[-1:]) or schema.get("format") == "uuid"


def is_precondition(name: str) -> bool:
    """Whether an input must repeat something that an earlier read gave, such as a version or an ETag."""
    parts = set(words(name)) - _VERSION_QUALIFIERS
    return name.lower() == "if-match" or (len(parts) == 1 and parts <= _VERSIONS)


def is_secret(name: str, schema: Schema) -> bool:
    return schema.get("format") == "password" or mentions(name, _SECRETS)


def may_be_a_credential(name: str) -> bool:
    return mentions(name, _SECRETS | _CREDENTIALS) or snake(name).endswith(("api_key", "access_key", "private_key"))


def names_a_person(name: str) -> bool:
    return not _PEOPLE.isdisjoint(map(singular, words(name)))


def initialises(name: str, schema: Schema) -> bool:
    """Whether a flag fills a new record, which can then have children that an empty one cannot."""
    return schema.type == "boolean" and mentions(name, _INITIALISES)


def is_bounded(schema: Schema) -> bool:
    """Whether the schema of a number rules out that it is a key."""
    return schema.get("maximum", _LARGEST_INT32) < _LARGEST_INT32 or bool(schema.get("default"))


def names_an_amount(name: str) -> bool:
    return mentions(name, _AMOUNTS)


def names_a_measure(name: str, schema: Schema) -> bool:
    parts = set(map(singular, words(name)))
    return not looks_like_id(name, schema) and not parts.isdisjoint(_AMOUNTS | _MEASURES)


def is_plural(name: str) -> bool:
    return noun(name) != snake(name)


def is_field_mask(name: str, schema: Schema) -> bool:
    """Whether a parameter lists the fields of the body that are to be applied."""
    return snake(schema.get("format", "")).endswith("mask") or snake(name) in ("update_mask", "field_mask")


def gives_kind_of(name: str, reference: str) -> bool:
    """Whether one input says what kind of record another names, as `target_type` does for `target_id`."""
    return name != reference and not _KINDS.isdisjoint(words(name)[-1:])


def repeats(name: str, original: str) -> bool:
    """Whether an input must equal another, as `password_confirmation` does."""
    added = set(words(name)) - set(words(original))
    return bool(added) and added <= _REPEATS and words(original)[-1] in words(name)


def file_types(documented: str, *texts: str) -> list[str]:
    """The media types to try for a file, given a list such as `image/*, application/pdf` and what is said of it."""
    listed = [kind.strip() for kind in documented.split(",") if kind.strip()]
    exact = [_FAMILIES.get(kind.removesuffix("/*"), kind) for kind in listed]
    said = [_FILE_WORDS[word] for text in texts for word in words(text) if word in _FILE_WORDS]
    specific = [kind for kind in exact if "*" not in kind and kind != "application/octet-stream"]
    return list(dict.fromkeys([*specific, *said, "text/plain", *_FILE_WORDS.values()]))
