import json
import re
import tomllib
from datetime import date
from pathlib import Path

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.config import Config, build_config, load_config, variables_in, without_secrets
from restwright.config.mistakes import keys_of
from restwright.errors import RestwrightError
from tests.support.cli import restwright

SAMPLE = Path(__file__).with_name("format-1.toml")
DOCS = Path(__file__).parents[2] / "docs"
SECRET = "hunter2-hunter2"


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("SECRET", SECRET)


def load(text):
    Path("restwright.toml").write_text(text, encoding="utf-8")
    return load_config()


def test_the_saved_sample_is_still_read():
    config = load_config(SAMPLE)
    assert (config.url, config.rate, config.known[0].expires) == ("https://staging.example.test", 20, date(2027, 1, 31))
    assert list(config.users) == ["alice", "bob", "carol", "dave"]
    assert config.users["alice"].login.json_body == {"name": "Zoë", "password": SECRET}
    assert config.users["dave"].all_headers() == {"Authorization": f"Bearer {SECRET}"}
    assert config.hints.values["POST /orders due"] == "2030-01-01"
    assert SECRET not in repr(config)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_config_is_read_however_it_was_saved(encoding, newline):
    Path("clean.toml").write_bytes(SAMPLE.read_bytes())
    Path("mes réglages.txt").write_text(SAMPLE.read_text(encoding="utf-8"), encoding=encoding, newline=newline)
    assert load_config("mes réglages.txt") == load_config("clean.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max-requests = 5", "max-requests: unknown key; did you mean `max_requests`"),
        ("[user.alice]", "did you mean `users`"),
        ("[users.alice.login]\nurl = '/'\njsno = {}", "users.alice.login.jsno: unknown key; did you mean `json`"),
        ("[[known]]\nid = 'a'\nexpiry = 1", "known.1.expiry: unknown key; did you mean `expires`"),
        ("[users.alice]\nseed = 3", "belongs above the first [table]"),
        ("bearer = 'x'", "belongs under [users.NAME]"),
        ("[tls]\nzzz = 1", "the keys here are ca, cert"),
        ("writes = 'all'", "'none', 'own' or 'any'"),
        ("exclude = '/admin'", "write it as a list"),
        ("rate = 0", "greater than 0"),
        ("format = 2\nnovelty = 1", "Upgrade restwright"),
        ("url = '${NOWHERE}'", "${NOWHERE}, which is not set"),
        ("url = http://x", "Put text in quotes"),
        ("url = \u201chttp://x\u201d", "curly quotes"),
        ('rules = "C:\\Users\\me"', "single quotes"),
        ("url: http://x", "looks like YAML or JSON"),
        ('url = "http://x', "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("a." * 1100 + "a = 1", "nested too deeply"),
        ("hints.filters.cheap = 'price below'", "one of == <"),
        ("tls.key = 'k'", "needs `cert`"),
        ("proxy = 'socks5://me:${SECRET}@x'", "write it as http://"),
        ("proxy = 'http://me:${SECRET}/@x'", "URL-encoded"),
        ("users.a = { bearer = '${SECRET}', basic.username = 'a' }", "two settings give the Authorization header"),
        ("users.a.headers.X = '{token}'", "needs oauth2, or a login"),
        ("users.a.login = { url = '/', token = 'token' }", "body.FIELD"),
        ("users.a.login = { url = '/', json = {}, body = '${SECRET}' }", "only one of json, form and body"),
        ("users.a.login.url = 'http://a:${SECRET}@x/'", "holds credentials"),
        ("users.a.login.url = 'localhost:8000/login'", "starts with http"),
        ("users.a.oauth2 = { token_url = '/', username = 'a' }", "both username and password"),
        ('users.a.headers.X-Key = "${SECRET}\\nHost: x"', "the value of X-Key has a line break"),
        ('users.a.bearer = "${SECRET}\u2019"', "not ASCII"),
        ("users.a.headers = '${SECRET}'", "write it as a table"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_without_its_value(text, message):
    with pytest.raises(RestwrightError, match=re.escape(message)) as error:
        load(text)
    assert SECRET not in str(error.value)


@pytest.mark.parametrize("header", [f"X-Key: {SECRET}\r\nHost: x", f"X-Key: {SECRET}…", f"Bearer {SECRET}"])
def test_a_bad_header_option_is_refused_without_its_value(header):
    result = restwright("run", "openapi.yaml", "-H", header)
    assert (result.returncode, "header" in result.stderr, SECRET in result.stderr) == (2, True, False)


def test_a_variable_loses_its_line_end_and_may_not_be_empty():
    table = {"users": {"a": {"bearer": "${T}"}}}
    assert build_config(table, environ={"T": "abc\r\n"}).users["a"].bearer == "abc"
    with pytest.raises(RestwrightError, match="which is empty"):
        build_config(table, environ={"T": ""})


def test_an_authorization_option_replaces_the_first_users_login():
    config = load("users.a = { login = { url = '/', token = 'body' }, headers.X-Tenant = 'north' }")
    assert config.with_headers({"X-Other": "1"}).users["a"].login
    user = config.with_headers({"authorization": "Bearer given"}).users["a"]
    assert (user.login, user.all_headers()) == (None, {"X-Tenant": "north", "authorization": "Bearer given"})


def test_a_user_without_secrets_comes_back_with_them():
    for name, user in load_config(SAMPLE).with_headers({"X-Key": "from-the-command-line"}).users.items():
        table, values = without_secrets(name, user)
        assert not re.search(f"{SECRET}|written-in|from-the", json.dumps(table))
        assert "SECRET" in variables_in(table)
        assert build_config({"users": {name: table}}, environ=values).users[name].model_dump() == user.model_dump()


KEYS = st.sampled_from(sorted({path[-1] for path in keys_of(Config)}))
SCALARS = st.one_of(st.booleans(), st.integers(), st.floats(), st.dates(), st.text(":/[${}a\n\u00e9", max_size=6))
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))


@given(st.sampled_from(list(keys_of(Config))), VALUES)
def test_any_value_at_any_key_is_accepted_or_explained(path, value):
    for key in reversed(path):
        value = {key: value}
    try:
        assert isinstance(build_config(value, environ={}), Config)
    except RestwrightError as error:
        assert error.tip


def test_the_published_schema_is_current_and_tells_good_from_bad():
    published = (DOCS / "restwright.schema.json").read_text(encoding="utf-8")
    assert restwright("schema").stdout == published, "run: restwright schema > docs/restwright.schema.json"
    validator = jsonschema_rs.validator_for(json.loads(published))
    assert validator.is_valid(json.loads(json.dumps(tomllib.loads(SAMPLE.read_text(encoding="utf-8")), default=str)))
    assert not validator.is_valid({"users": {"alice": {"baerer": "x"}}})


def test_the_manual_names_every_key():
    manual = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("configuration.md", "logins.md"))
    keys = {path[-1] for path in keys_of(Config) if path[0] != "model" or len(path) == 1}  # the rest have a page
    assert {key for key in keys if not re.search(rf"`\[*(\w+\.)*{key}[].`]", manual)} == set()


@pytest.mark.parametrize("page", ["configuration.md", "logins.md"])
def test_the_examples_in_the_manual_load(page):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)
    assert examples
    for example in examples:
        build_config(tomllib.loads(example), environ=dict.fromkeys(variables_in(example), "value"))


@pytest.mark.parametrize("text", ["", "\n"])
def test_an_empty_config_is_like_none(text):
    assert load(text) == Config()


def test_files_are_relative_to_the_config_unless_an_option_names_them():
    Path("ci").mkdir()
    Path("ci/rw.toml").write_text("facts = 'facts.toml'\nlearn = ['a.har']\nhooks = 'hooks.py'")
    config = load_config("ci/rw.toml")
    assert (config.facts, config.learn, config.hooks) == ("ci/facts.toml", ["ci/a.har"], "ci/hooks.py")
    config = load_config("ci/rw.toml", facts="mine.toml", learn=["b.har"])
    assert (config.facts, config.learn) == ("mine.toml", ["b.har"])


@pytest.mark.parametrize("key", ["reset", "hooks", "facts"])
def test_only_the_users_own_settings_run_code_or_name_files(key):
    assert getattr(load(f"{key} = 'x'"), key) == "x"
    with pytest.raises(RestwrightError, match=f"`{key}` cannot be set in an upload"):
        build_config({key: "x"}, "an upload")
