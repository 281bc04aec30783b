"""Reading logins from traffic, and assertions from code."""

from pathlib import Path

import pytest

from restwright.amplify import Options
from restwright.amplify.languages.java import JavaSuite
from restwright.amplify.languages.python import PytestSuite
from restwright.amplify.logins import learn_users
from restwright.scenario import Exchange
from restwright.spec import parse_document

API = parse_document(
    "{openapi: 3.0.0, paths: {}, components: {securitySchemes: {key: {type: apiKey, in: query, name: k}}}}"
)
OPTIONS = Options(Path(), Path("new"))


def call(headers=None, status=200, url="/pets", **more):
    return Exchange(
        "", "POST", f"http://pets.test{url}", "first", headers or {}, status=status, **{"started": 1} | more
    )


def test_users_are_those_whose_credentials_worked_the_busiest_first():
    wrong, ada, bob = ({"Authorization": value} for value in ("Bearer wrong", "Basic YWRhOnB3", "Bearer bob"))
    users = learn_users([call(wrong), call(wrong, 401), call(), call(bob), call(ada), call(ada)], API)
    assert list(users.values()) == [{"basic": {"username": "ada", "password": "pw"}}, {"bearer": "bob"}]
    assert learn_users([call(ada)], API, written=str(ada)) == {"user": {"headers": ada}}


def test_a_key_in_the_query_comes_with_the_headers_that_every_request_had():
    calls = [call({"X-Tenant": "t", "X-Step": step, "Accept": "*/*"}, url="/pets?k=1&page=2") for step in "12"]
    assert learn_users(calls, API) == {"user": {"headers": {"X-Tenant": "t"}, "query": {"k": "1"}}}


def test_a_cookie_leads_back_to_the_form_that_earned_it():
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    login = call(form, 302, "/login", request_body=b"pw=x", started=0)
    login.headers = {"set-cookie": "sid=abc; Path=/"}
    expected = {"url": "/login", "method": "POST", "form": {"pw": "x"}, "keep_cookies": True}
    assert learn_users([login, call({"Cookie": "sid=abc"})], API) == {"user": {"login": expected}}


def weakens(suite, old, new):
    return bool(suite.claims(old) - suite.claims(new)) or suite.escapes(new) > suite.escapes(old)


@pytest.mark.parametrize(
    ("new", "weaker"),
    [
        ("assert r.json()['data'].get('n') == 2", False),
        ("assert r.json['n'] == 2; assert r.ok", False),
        ("assert r.json['n'] == 3", True),
        ("assert r.json['n'] >= 2", True),
        ("assert r.json['n'] == 2 or r.ok", True),
        ("assert 2 == 2", True),
        ("pass", True),
        ("if r.ok: assert r.json['n'] == 2", True),
        ("pytest.skip(); assert r.json['n'] == 2", True),
    ],
)
def test_a_python_repair_may_change_how_a_value_is_read_but_not_what_is_expected(new, weaker):
    assert weakens(PytestSuite(OPTIONS), "assert r.json['n'] == 2", new) is weaker


def test_a_unittest_repair_keeps_its_kind_of_assertion():
    suite, old = PytestSuite(OPTIONS), "self.assertEqual(r.status, 400)"
    assert weakens(suite, old, "self.assertNotEqual(r.status_code, 400)")
    assert not weakens(suite, old, "self.assertEqual(r.status_code, 400)")


@pytest.mark.parametrize(
    ("new", "weaker"),
    [
        ('r.then().statusCode(201); assertEquals("a", r.path("data.name"));', False),
        ('r.then().statusCode(500); assertEquals("a", r.path("name"));', True),
        ('r.then().statusCode(201); assertEquals("b", r.path("name"));', True),
        ('r.then().statusCode(201); // assertEquals("a", r.path("name"));', True),
        ('try { r.then().statusCode(201); assertEquals("a", r.path("name")); } catch (Error e) {}', True),
    ],
)
def test_a_java_repair_is_held_to_the_same_rule(new, weaker):
    old = 'r.then().statusCode(201); assertEquals("a", r.path("name"));'
    assert weakens(JavaSuite(OPTIONS, Path()), old, new) is weaker


def test_removing_tests_leaves_valid_python():
    source = "class TestA:\n    @mark\n    def test_a(self): pass\n\n\ndef helper(): pass\n\n\ndef test_b(): pass\n"
    assert PytestSuite(OPTIONS).without(source, ["test_a"]) == "def helper(): pass\n\n\ndef test_b(): pass\n"


def test_testng_methods_are_found_by_their_annotation():
    source = (
        'class A {\n  @BeforeTest void up() {}\n  @Test(description = "a ) b")\n  public void a() throws E { "}"; }\n}'
    )
    suite = JavaSuite(OPTIONS, Path())
    assert list(suite.tests_in(source)) == ["a"]
    assert suite.without(source, ["a"]) == "class A {\n  @BeforeTest void up() {}\n}"
