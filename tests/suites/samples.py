"""Scenarios for the mirror that use all of the check language and every way to write a request."""

from restwright.runner.encoding import encode
from restwright.scenario import Check, Creation, Paging, Scenario, Step, literal, ref, resolve
from restwright.scenario.model import LOCATIONS
from tests.suites.mirror import PASSWORD, understood

JSON = "application/json"
HOSTILE = '\'""" \\u000a \\ */ {x} ${HOME} %s\n\r\0\u2028\u202e Zoë 🙂'
DATA = {
    "id": 7,
    "name": " Ann ",
    "empty": "",
    "price": 19.99,
    "cost": "0.10",
    "big": 2**70,
    "on": True,
    "none": None,
    "day": "2026-03-01",
    "at": "2026-03-01T23:30:00-02:00",
    "tags": ["b", "a", "b"],
    "odd key": HOSTILE,
    "owner": {"name": "Bo", "seen": 1},
    "later": {"name": "Bo", "seen": 2},
    "rows": [{"id": 1, "price": 0.1, "tags": ["x"]}, {"id": 2, "price": 0.2, "tags": []}, {"id": 3, "tags": ["y"]}],
}
# Each is tested as it stands, and negated. `B` is the data.
EXPRESSIONS = """
B.id == 7.0 and B.name != 'Ann' and B.on == true and B.none is null
B.absent is missing and B.none is not missing and B.empty == ''
B.none.deeper is missing and B.name.deeper is missing and B.rows[9].id is missing
B.rows[-1].id == 3 and B.rows[0].tags[0] == 'x' and B[lower('ID')] == 7
B.on == false or B.absent or B.empty or B.none
B.big == 1180591620717411303424 and B.big > 4294967296
B.price + B.cost == 20.09 and B.price * 3 == 59.97 and B.price - 0.99 == 19
B.id / 2 == 3.5 and 7 / 2 == 3.5 and B.id % 4 == 3 and -B.id == -7 and abs(-B.price) == 19.99
B.name + '!' == ' Ann !' and B.name + B.name == ' Ann  Ann ' and len(B.tags + B.tags) == 6
0 < B.id <= 7 and B.cost < 1 and B.price <= 19.99 and B.price >= 19.99
B.day < B.at and not B.id > 7
'a' in B.tags and 'c' not in B.tags and 'nn' in B.name and 'name' in B.owner and B.id in [1, 7]
sum(row.price for row in B.rows if row.price is not missing) == 0.3 and sum([B.cost, 1]) == 1.1
all(row.id > 0 for row in B.rows)
all(row.id > 1 for row in B.rows)
all(len(tag) == 1 for row in B.rows for tag in row.tags if tag != 'y')
any(row.id == 2 and not row.tags for row in B.rows) and all(B.tags) and not any([0, ''])
[tag for row in B.rows for tag in row.tags] == ['x', 'y'] and [key for key in B.owner] == ['name', 'seen']
[[row for row in row.tags] for row in B.rows] == [['x'], [], ['y']]
(B.absent or []) == [] and (B.id and B.name) == ' Ann ' and (1 if B.on else 2.5) == 1
same(B.name, 'ann') and same(B.price, 19.994) and same(B.cost, 0.1) and same(B.absent, '')
same(B.tags, ['a', 'b']) and same(B.owner, {'name': 'BO'}) and same(B.at, '2026-03-02')
same(B.price, 20)
same(B.absent, 'x') or same(B.tags, ['a']) or same(B.day, '2026-03-03') or same(B.on, 1)
changed(B.later, B.owner) == ['seen'] and changed(B.later, B.owner, ['seen']) == []
find(B.rows, 'id', '2').price == 0.2 and find(B.rows, 'id', 9) is missing and find(B.rows, 'id', 9).id is missing
distinct(B.tags) == ['b', 'a'] and sorted(B.tags) == ['a', 'b', 'b']
ascending([row.id for row in B.rows]) and descending([3, 2, 2]) and not ascending(B.tags)
min(B.tags) == 'a' and max(row.id for row in B.rows) == 3 and max(B.id, 9) == 9
round(B.price, 1) == 20 and round(2.5) == 3 and int(B.price) == 19 and number(B.cost) == 0.1
str(B.id) == '7' and str(B.on) == 'true' and trim(B.name) == 'Ann' and lower(B.name) == ' ann '
date(B.at) > date(B.day) + 1 and date(B.at) < '2026-03-03' and date('2026-03-04') - date(B.day) == 3
date(B.day) + 0.5 == date('2026-03-01T14:00:00+02:00') and date(noon(2)) - date(today()) == 2.5
matches(B.day, '^\\\\d{4}-') and not matches(B.name, '^Ann') and matches(unique('^?#%\\\\?'), '^[A-Z][a-z]\\\\d.\\\\?$')
conforms(B.owner, {'type': 'object', 'required': ['name']}) and conforms(B.absent, {'type': 'string'})
conforms(B.day, {'type': 'string', 'format': 'date-time'})
conforms(B.id, {'type': 'string'})
x.headers.etag == '"v1"' and x.headers.absent is missing and 'etag' in x.headers
last_segment(x.headers.location) == 'a b'
B.owner == x.request.body.owner and x.request.body.absent is missing and B['odd key'] == x.request.body['odd key']
B.id == x.request.body.id and B.name == x.request.body.name and B.price == x.request.body.price and B == x.request.body
same(B.at, '2026-03-02T01:30:00Z') and same('2026-03-02', B.at) and same('2026-03-02T07:00:00', B.at)
same(B.at, '2026-03-02T02:30:00Z') or same('2026-03-01T23:30:00', B.at) or same(B.absent, 0) or same(B.none, false)
same('2026-03-01T10:00:00.12Z', '2026-03-01T10:00:00.123Z') and not same('2026-03-01T10:00:01Z', '2026-03-01T10:00Z')
noon(1, '+05:30') == today(1) + 'T17:30:00+05:30' and now() > date(B.day) and now() < date(today(2))
(1, 2) == [1, 2] and [a + b for a, b in zip([1, 2], [3, 4, 5])] == [4, 6] and 7 // -2 == -4
[[i, t] for i, (t, _) in enumerate(zip(B.tags, B.tags)) if i] == [[1, 'a'], [2, 'b']]
set(B.tags) == {'a', 'b'} and {1, 1.0, true} == {true, 1} and {row.id for row in B.rows} - {1} == {3, 2}
{'a'} < set(B.tags) <= {'b', 'a'} and {1, 2} & {2, 3} == {2} and {1} | {2} >= {2} and set() == {1} - {1}
{1, 2} <= {1, 3} or {1} < {1}
{row.id: row.tags for row in B.rows}['1'] == ['x'] and list(B.owner) == B.owner.keys()
B.tags[1:] == ['a', 'b'] and B.day[:4] == '2026' and B.day[-2:] == '01' and B.tags[::-2] == ['b', 'b']
reversed(range(1, 6, 2)) == [5, 3, 1] and range(2) == [0, 1] and sorted(B.tags, reverse=true) == ['b', 'b', 'a']
sum(row.id > 1 for row in B.rows) == 2 and B.on + B.on == 2 and float(B.cost) == 0.1 and bool(B.id) and not bool('')
B.day.startswith('2026') and B.day.endswith(('x', '01')) and not B.day.startswith(['x'])
B.day[0] == '2' and B.day.strip('21') == '026-03-0'
B.name.strip().upper() == 'ANN' and B.name.lower().split() == ['ann'] and B.day.split('-')[1] == '03'
B.tags.count('b') == 2 and B.day.count('0') == 3 and B.owner.get('x') is null and B.owner.get('x', 1) == 1
B.owner.values() == ['Bo', 1] and [k for k, v in B.owner.items() if v == 1] == ['seen']
x.headers.ETag == x.headers['ETAG'] == x.headers.get('ETag') == '"v1"' and 'ETag' in x.headers
B.id == 7 and B.name == ' Ann ' and B.on == true and B.none == null
B.id == 7 and B.name == ' Ann ' and B.on == false
B.id == B.id and B.name == B.name and B.on == B.on and B.tags == B.tags
B.owner.name == B.later.name and B.owner.a == B.later.a and B.owner.b == B.later.b and B.owner.seen == B.later.seen
matches(B.day, '^(?<year>[0-9]+)-03-01\\\\z')
B.owner.name == B.later.name and B.owner.absent == B.later.absent and B.owner.seen == B.later.seen
""".strip().splitlines()
_FORMATS = {"email": "a.b+c@example.test", "hostname": "a.example.test", "uri": "https://example.test/a%20b?c#d"}
_FORMATS |= {"date-time": "2026-03-01T23:30:00.123456789Z", "date": "2026-03-01", "time": "23:30:00+02:00"}
_FORMATS |= {"uuid": "3f9a1c00-0000-4000-8000-00000000000A", "ipv4": "192.0.2.1", "duration": "P1DT2H"}
EXPRESSIONS += [
    f"conforms({text!r}, {{'format': {name!r}}}) and not conforms('a b', {{'format': {name!r}}})"
    for name, text in _FORMATS.items()
]
EXPRESSIONS.append(f"B['odd key'] == {HOSTILE!r} and len({'x' * 70_000!r}) == 70000")

_SOURCE = {
    "word": "a/b?c &é,*~",
    "list": [1, "b c,d"],
    "id": 5,
    "pet_id": "../a?b",
    "nested": {"k": {"l": [1, 2]}, "m": 3},
}
_WORD, _LIST, _OBJECT = ref("source.body.word"), ref("source.body.list"), {"r": 1, "g": ref("source.body.id")}
_VALUES = {"list": [1, _WORD, True], "empty": [], "object": _OBJECT, "word": _WORD, "text": "a,b"}
_VALUES |= {"answered_list": _LIST, "answered_object": ref("source.body.nested")}
_STYLES = ("form", "form*", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject")
REQUESTS = {
    **{
        f"{style} in a query and a form": {
            "operation": "POST /echo",
            "media_type": "application/x-www-form-urlencoded",
            "query": _VALUES,
            "body": _VALUES,
            "styles": {f"{place}.{name}": style for place in ("query", "body") for name in _VALUES},
        }
        for style in _STYLES
    },
    "a list in a path": {"operation": "GET /echo/{a}", "path": {"a": _LIST}},
    "path": {"operation": "GET /echo/{a}/{b}.x:do/{c}", "path": {"a": _WORD, "b": "50% é", "c": ref("source.body.id")}},
    "an id with a slash": {"operation": "GET /echo/{a}", "path": {"a": ref("source.body.pet_id")}},
    "path styles": {
        "operation": "GET /echo/{a}/{b}/{c}/{d}",
        "path": {"a": [1, _WORD], "b": [1, 2], "c": _OBJECT, "d": 3},
        "styles": {"path.b": "label*", "path.c": "matrix*", "path.d": "matrix"},
    },
    "path from an expression": {"operation": "GET /echo/{a}", "path": {"a": ref("unique('a\\\\?\"b')")}},
    "query": {"query": {"a": _WORD, "b": [1, True], "c": _LIST, "d": None, "e": 1.5, "f": _OBJECT, "h": HOSTILE}},
    "query styles": {
        "query": {"a": [1, _WORD], "b": _LIST, "c": _OBJECT, "d": _OBJECT, "e": {"k": 1}},
        "styles": {"query.a": "form", "query.b": "pipeDelimited", "query.c": "deepObject", "query.d": "form"}
        | {"query.e": "json"},
    },
    "a query in the template": {"operation": "GET /echo?fixed=1#fragment", "query": {"a": 1}},
    "headers and cookies": {
        "headers": {"X-A": _WORD, "X-B": [1, 2], "X-C": True, "X-D": "a\nb", "Bad name": 1}
        | {"X-E": _OBJECT, "X-F": _OBJECT, "Transfer-Encoding": "gzip"},
        "cookies": {"a": _WORD, "b": [1, 2], "c d": _OBJECT},
        "styles": {"headers.X-F": "simple*"},
    },
    "no body": {"operation": "POST /echo"},
    "no body but its type": {"operation": "POST /echo", "headers": {"Content-Type": JSON}},
    "json": {"operation": "PUT /echo", "media_type": JSON, "body": {"a": _LIST, "b": DATA, "c": ref("0.1 + 0.2")}},
    "json null": {"operation": "POST /echo", "media_type": JSON, "body": None},
    "json text": {"operation": "POST /echo", "media_type": JSON, "body": "text"},
    "json that is cut off": {
        "operation": "POST /echo",
        "media_type": JSON,
        "body": '{"a":',
        "styles": {"body": "verbatim"},
    },
    "json patch": {"operation": "PATCH /echo", "media_type": "application/json-patch+json", "body": [{"op": "é"}]},
    "delete with a body": {"operation": "DELETE /echo", "media_type": JSON, "body": {}},
    "another method": {"operation": "QUERY /echo", "query": {"a": 1}},
    "text": {"operation": "POST /echo", "media_type": "text/csv", "body": "a,é\n"},
    "form": {
        "operation": "POST /echo",
        "media_type": "application/x-www-form-urlencoded",
        "body": {"a": _WORD, "b": [1, False]},
    },
    "multipart": {
        "operation": "POST /echo",
        "media_type": "multipart/form-data",
        "body": {"a": _WORD, "b": [1, 2], "c": {"k": 1}, "file": "é"},
        "styles": {"body.file": "file"},
    },
    "slashes": {"operation": "GET /echo/{a}/{b}", "path": {"a": _WORD, "b": "c/d e"}}
    | {"styles": {"path.a": "slashes", "path.b": "slashes"}},
    "fields as a patch, with a mask": {
        "operation": "PATCH /echo",
        "media_type": "application/json-patch+json",
        "query": {"mask": ""},
        "body": {"a/b": _WORD, "c": 1},
        "styles": {"body": "patch:replace", "query.mask": "mask"},
    },
    "files": {
        "operation": "POST /echo",
        "media_type": "multipart/form-data",
        "body": {"picture": "a", "table": _WORD, "archive": "b"},
        "styles": {
            "body.picture": "file:image/png",
            "body.table": "file:text/csv",
            "body.archive": "file:application/zip",
        },
    },
    "a file": {
        "operation": "PUT /echo",
        "media_type": "image/jpeg",
        "body": "a",
        "styles": {"body": "file:image/jpeg"},
    },
    "xml names": {
        "operation": "POST /echo",
        "media_type": "application/xml",
        "body": {"id": 1, "rows": [{"name": _WORD}]},
        "styles": {"body": "pet", "body.id": "attribute", "xml.id": "ID", "xml.name": "Name", "xmlns": "urn:pets"},
    },
    "xml": {
        "operation": "POST /echo",
        "media_type": "application/xml",
        "body": {"id": "1\n\t", "name": _WORD, "tags": ["<", "b\r", ref("'\\r' + source.body.word")]},
        "styles": {"body": "pet", "body.id": "attribute", "body.tags": "wrapped:tag"},
    },
}
PAGINGS = {
    "offset": Paging(("data", "rows"), "offset", "skip", size=3),
    "number": Paging(("data", "rows"), "number", "page", first=0),
    "cursor": Paging(("data", "rows"), "cursor", "after", next=("body", "cursor")),
    "a link in the body": Paging(("data", "rows"), "link", next=("body", "next")),
    "a link object": Paging(("data", "rows"), "link", next=("body", "hal")),
    "a link header": Paging(("data", "rows"), "link", next=("headers", "link")),
}
_FORM = {"form": {"password": PASSWORD}}
# By user: where the service looks for the credential, and the user's table.
LOGINS = {
    "header": ("x-key", {"headers": {"X-Key": PASSWORD}}),
    "bearer": ("authorization", {"bearer": "fixed-key"}),
    "basic": ("authorization", {"basic": {"username": "ann", "password": PASSWORD}}),
    "query": ("query", {"query": {"key": PASSWORD}}),
    "cookie": ("cookie", {"cookies": {"session": "fixed-key"}}),
    "body": ("authorization", {"login": {"url": "login/body", "json": {"p": PASSWORD}, "token": "body/a~1b/0"}}),
    "placed": (
        "x-key",
        {"headers": {"X-Key": "{token}"}, "login": {"url": "/login/placed", "token": "header.X-Token", **_FORM}},
    ),
    "session": ("cookie", {"login": {"url": "/login/session", **_FORM}}),
    "machine": (
        "authorization",
        {"oauth2": {"token_url": "/login/machine", "client_id": "a", "client_secret": PASSWORD, "scopes": ["r", "w"]}},
    ),
    "person": ("authorization", {"oauth2": {"token_url": "/login/person", "username": "ann", "password": PASSWORD}}),
    "refresh": ("authorization", {"oauth2": {"token_url": "/login/refresh", "refresh_token": PASSWORD}}),
}


def checked(title, *steps, expect, given=""):
    steps[-1].checks.append(Check("check", expect, given=given))
    return Scenario(title, list(steps))


def of_expression(title, expression):
    step = Step("x", "POST /same", body=DATA, media_type=JSON, status=200)
    return checked(
        title, step, expect=expression.replace("B.", "x.body.").replace("B[", "x.body[").replace("B ", "x.body ")
    )


def of_request(title):
    """The mirror must understand the request as it understands the runner's."""
    step = Step("x", **{"operation": "GET /echo", "status": 200} | REQUESTS[title])
    values = {place: resolve(getattr(step, place), {"source": {"body": _SOURCE}}) for place in LOCATIONS}
    sent = encode(step, values)
    meaning = understood(sent.method, f"{sent.path}?{sent.query}", sent.headers, sent.body or b"")
    source = Step("source", "POST /same", body=_SOURCE, media_type=JSON, status=200)
    return checked(title, source, step, expect=f"x.body == {literal(meaning)}")


def of_paging(title):
    step = Step("x", "GET /list", pages=PAGINGS[title], status=200)
    return checked(title, step, expect="x.items == [0, 1, 2, 3, 4, 5, 6] and x.complete and x.sizes == [3, 3, 1]")


def thing(name, id):
    undo = Step("undo", "DELETE /things/{id}", path={"id": ref(f"{name}.body.id")})
    return Step(name, "POST /things", body={"id": id}, media_type=JSON, status=201, creates=Creation("t", undo=undo))
