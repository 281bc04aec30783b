import pytest

from restwright.runner.pages import Pages
from restwright.scenario import Exchange, Paging


def following(link):
    page = Exchange("GET /a", "GET", "", status=200, headers={"link": link}, body=[1])
    return Pages(Paging(kind="link", next=("headers", "link"))).next_query(page, {"old": 1})


@pytest.mark.parametrize(
    "link",
    [
        '</a?p=2>; rel="next"',
        "</a?p=1>; rel=prev, </a?p=2>; REL=Next",
        '</a?p=2#top>; title="a, b"; rel="last next"',
        '</a?p=1>; title="x; rel=next"; rel=prev, </a?p=2>; rel=next',
        '</a?p=1,3>; title="a \\" b, <c>; rel=next"; rel=prev, </a?p=2>; rel=next',
        '</a?p=9>; rel="next-archive", </a?p=2>;rel=next;type="a/b"',
    ],
)
def test_the_next_link_is_found_as_rfc_8288_writes_it(link):
    assert following(link) == {"p": "2"}


def test_without_a_next_link_there_is_no_next_page():
    assert following('</a?p=1>; rel="prev"; title="next"') is None


def test_repeated_and_blank_parameters_of_a_link_are_kept():
    assert following("</a?tag=a&tag=b&q=>; rel=next") == {"tag": ["a", "b"], "q": ""}


def test_a_link_that_has_no_query_is_not_followed():
    assert following("</a/page/2>; rel=next") is None


@pytest.mark.parametrize(
    "link", [{"href": "/a?p=2"}, [{"rel": "self", "href": "/a"}, {"rel": "next", "href": "/a?p=2"}]]
)
def test_a_link_in_the_body_may_be_an_object(link):
    page = Exchange("GET /a", "GET", "", status=200, body={"items": [1], "next": link})
    assert Pages(Paging(("items",), "link", next=("body", "next"))).next_query(page, {}) == {"p": "2"}
