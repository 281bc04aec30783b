"""Values as they go over the wire. The styles' forms are those of the OpenAPI specification's table."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl, unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.runner.encoding import encode, encode_body, encode_query, fill_path
from restwright.scenario import Inconclusive, Step
from tests.services import Service
from tests.services.schemas import TEXT, WHOLE, array, record
from tests.services.server import Request

ONE, MANY, OBJECT = "blue", ["blue", "black"], {"R": 100, "G": 200}
FIELDS = st.dictionaries(st.from_regex("[a-w]{1,8}", fullmatch=True), st.text(), min_size=1, max_size=3)


@pytest.mark.parametrize(
    ("style", "forms"),
    [
        ("simple", ["blue", "blue,black", "R,100,G,200"]),
        ("simple*", ["blue", "blue,black", "R=100,G=200"]),
        ("label", [".blue", ".blue,black", ".R,100,G,200"]),
        ("label*", [".blue", ".blue.black", ".R=100.G=200"]),
        ("matrix", [";c=blue", ";c=blue,black", ";c=R,100,G,200"]),
        ("matrix*", [";c=blue", ";c=blue;c=black", ";R=100;G=200"]),
    ],
)
def test_path_styles(style, forms):
    assert [fill_path("/{c}", {"c": value}, {"path.c": style})[1:] for value in (ONE, MANY, OBJECT)] == forms


@pytest.mark.parametrize(
    ("style", "value", "form"),
    [
        ("form", MANY, "c=blue,black"),
        ("form", OBJECT, "c=R,100,G,200"),
        ("form*", MANY, "c=blue&c=black"),
        ("form*", OBJECT, "R=100&G=200"),
        ("form*", False, "c=false"),
        ("form", ["a,b", "c"], "c=a%2Cb,c"),
        ("spaceDelimited", MANY, "c=blue%20black"),
        ("pipeDelimited", MANY, "c=blue%7Cblack"),
        ("pipeDelimited", OBJECT, "c=R%7C100%7CG%7C200"),
        ("deepObject*", OBJECT, "c%5BR%5D=100&c%5BG%5D=200"),
        ("json", [1], "c=%5B1%5D"),
    ],
)
def test_query_styles(style, value, form):
    assert encode_query({"c": value}, {"query.c": style}) == form


@pytest.mark.parametrize("style", ["simple", "label", "matrix"])
@pytest.mark.parametrize("value", ["", None, [], [""], {}])
def test_an_empty_path_value_is_not_sent(style, value):
    with pytest.raises(Inconclusive, match="another route"):
        fill_path("/notes/{id}", {"id": value}, {"path.id": style})


@given(st.text() | st.text("./%?#\\"), st.sampled_from(["simple", "label"]))
def test_a_path_value_stays_one_segment(value, style):
    with suppress(Inconclusive):
        _, notes, segment = fill_path("/notes/{id}", {"id": value}, {"path.id": style}).split("/")
        assert (notes, unquote(segment)) == ("notes", "." * (style == "label") + value)
        assert segment not in (".", "..")
        assert not set(segment) & set("?#\\")


@given(FIELDS)
def test_queries_and_bodies_decode_to_what_was_meant(fields):
    assert dict(parse_qsl(encode_query(fields, {}), keep_blank_values=True)) == fields
    assert json.loads(encode_body(fields, "application/merge-patch+json", {})[1]) == fields
    for media in ("application/x-www-form-urlencoded", "multipart/form-data"):
        kind, content = encode_body(fields, media, {})
        assert Request("POST", "/", {"content-type": kind}, content).form == fields


@given(st.text(st.characters(min_codepoint=32, max_codepoint=0xD7FF) | st.sampled_from("<>&\"'\r\n\t")))
def test_text_stays_text_in_xml(text):
    styles = {"body": "pet", "body.id": "attribute", "body.tags": "wrapped:tag"}
    pet = ElementTree.fromstring(encode_body({"id": text, "tags": [text, "b"]}, "application/xml", styles)[1])
    assert (pet.tag, pet.get("id"), [tag.text or "" for tag in pet.findall("tags/tag")]) == ("pet", text, [text, "b"])


@given(st.text(), st.text())
def test_no_value_adds_a_header_or_changes_the_host(name, value):
    headers = {name: value, "X-Note": value, "Host": "example.test", "Transfer-Encoding": "chunked"}
    values = {"path": {}, "query": {}, "headers": headers, "cookies": {"a": value}, "body": None}
    sent = encode(Step("read", "GET /"), values).headers
    assert all(text.isascii() and text.isprintable() for pair in sent.items() for text in pair)
    assert ("X-Note" in sent, "Host" in sent, "Transfer-Encoding" in sent) == (True, False, False)
    assert ";" not in sent["Cookie"]


def test_the_documents_styles_reach_the_service():
    def parameter(place, name, schema, **more):
        return {"in": place, "name": name, "required": True, "schema": schema, **more}

    pair, point = array(WHOLE | {"enum": [7]}, minItems=2), record("x", x=WHOLE | {"enum": [7]})
    service = Service()
    parameters = [
        parameter("query", "each", pair),
        parameter("query", "joined", pair, explode=False),
        parameter("query", "piped", pair, style="pipeDelimited"),
        parameter("query", "deep", point, style="deepObject"),
        parameter("header", "X-Pair", pair),
        parameter("cookie", "theme", TEXT | {"enum": ["dark"]}),
    ]
    service.route("GET /things", lambda request: [], parameters=parameters)
    service.run()
    first = service.log[1]
    assert first.target == "/things?each=7&each=7&joined=7,7&piped=7%7C7&deep%5Bx%5D=7"
    assert (first.headers["x-pair"], first.headers["cookie"]) == ("7,7", "theme=dark")
