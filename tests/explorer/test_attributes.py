"""The attributes of a JSON:API resource are judged like the fields of any record."""

from restwright.readers.attributes import fields_of, place_in
from tests.explorer.running import explore, raised
from tests.services.theatre import Theatre

UPDATE = "PATCH /shows/{id}"


def test_a_correct_service_raises_nothing():
    assert raised(explore(Theatre(), max_requests=1200)) == {}


def test_an_attribute_that_is_answered_but_not_stored():
    report = explore(Theatre("blurb-not-saved"), until=("lost-write", UPDATE, "bug"), max_requests=1200)
    assert "blurb" in raised(report)["lost-write", UPDATE].summary


def test_a_field_of_a_resource_object_is_found_in_its_attributes():
    show = {"type": "shows", "id": "1", "attributes": {"title": "Tosca"}}
    assert fields_of(show) == {"type": "shows", "id": "1", "title": "Tosca"}
    assert [place_in(show, (name,)) for name in ("id", "title")] == [("id",), ("attributes", "title")]


def test_beside_other_fields_attributes_is_one_more():
    user = {"type": "staff", "id": "1", "login": "usher", "attributes": {"door": "left"}}
    assert fields_of(user) == user
    assert place_in(user, ("door",)) == ("door",)
