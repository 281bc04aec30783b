"""The text of a first config, from a document's security schemes."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

from restwright.spec import Api, Operation, Schema, is_json
from restwright.spec.operations import mapping, text

_LOGIN_PATH = re.compile(r"/(log-?in|sign[-_]?in|auth(enticate)?|(access[-_])?tokens?|sessions?)/?$", re.I)
_PASSWORD = re.compile(r"pass|pwd|secret", re.I)
_USERNAME = re.compile(r"user|login|mail|name", re.I)
_TOKEN = re.compile(r"(access|auth|session)?[-_]?(token|jwt)", re.I)
_PLACES = {"header": "headers", "query": "query", "cookie": "cookies"}
_SETTINGS = """\
# What a run may change: "none", "own" (only what it created) or "any". By default own on loopback, none elsewhere.
# writes = "own"

# Operations that are never called, such as those that send mail. Regular expressions.
# exclude = ["^POST /invitations"]

# The most requests a second.
# rate = 20
"""
_TLS = """\
# A private certificate authority, and a client certificate.
# [tls]
# ca = "ca.pem"
# cert = "client.pem"
# key = "client.key"
"""


def starter_config(api: Api, url: str | None) -> str:
    """The first way to log in is switched on. Other ways, and a second user, are there as comments."""
    address = url or api.origin
    (about, lines), *others = _ways(api, "ALICE", address) or [("", [])]
    second = _ways(api, "BOB", address)[0][1] if lines else ['bearer = "${BOB_TOKEN}"']
    alice = ["# The first user acts.", "[users.alice]", f"# {about}", *lines]
    for about, alternative in others:
        alice += ["", f"# Or: {about}", *_commented(alternative)]
    if not lines:
        alice = ["# The document names no login that restwright knows. If the service needs one:"]
        alice += _commented(["[users.alice]", 'bearer = "${ALICE_TOKEN}"'])
    bob = ["# A second user tries the boundaries between users.", *_commented(["[users.bob]", *second])]
    return "\n".join(
        [
            f"# Settings for testing {_plain(api.title)}. A dollar sign and braces take an environment variable.",
            "format = 1\n",
            "# The service under test.",
            f"url = {_quoted(address)}\n" if address else '# url = "http://127.0.0.1:8000"\n',
            _SETTINGS,
            *("\n".join(block) + "\n" for block in (alice, bob)),
            _TLS,
        ]
    )


def _ways(api: Api, user: str, address: str | None) -> list[tuple[str, list[str]]]:
    """Each way to log in: a description, and the lines of the user's table."""
    ways, login = [], _login(api, user)
    for name, scheme in api.security_schemes.items():
        kind, about = text(scheme.get("type")).lower(), f"the document's {_plain(name)}"
        http = text(scheme.get("scheme")).lower() if kind == "http" else kind
        if http == "basic":
            credentials = f"username = {_variable(user, 'USERNAME')}, password = {_variable(user, 'PASSWORD')}"
            ways.append((f"HTTP Basic, {about}.", [f"basic = {{ {credentials} }}"]))
        elif http == "bearer" or kind == "openidconnect":
            if login and "login.token" in login[-1]:
                ways.append((f"A login request that gives a token for {about}.", login))
            ways.append((f"A fixed token for {about}.", [f"bearer = {_variable(user, 'TOKEN')}"]))
        elif kind == "apikey" and (place := _PLACES.get(text(scheme.get("in")))) and text(scheme.get("name")):
            if login and place == "cookies" and "login.token" not in login[-1]:
                ways.append((f"A login request that sets the cookie of {about}.", login))
            key = f"{place}.{_key(scheme['name'])} = {_variable(user, name)}"
            ways.append((f"An API key, {about}. {_plain(text(scheme.get('description')))}".strip(), [key]))
        elif kind == "oauth2":
            ways += _oauth2_ways(scheme, about, user, address)
    return ways or ([("A login request that the document describes.", login)] if login else [])


def _oauth2_ways(scheme: dict[str, Any], about: str, user: str, address: str | None) -> list[tuple[str, list[str]]]:
    flows = mapping(scheme.get("flows")) or {text(scheme.get("flow")): scheme}
    grants = {
        "password": ("password", ["username", "password"]),
        "clientCredentials": ("client credentials", ["client_id", "client_secret"]),
        "application": ("client credentials", ["client_id", "client_secret"]),
        "authorizationCode": ("refresh token", ["client_id", "client_secret", "refresh_token"]),
        "accessCode": ("refresh token", ["client_id", "client_secret", "refresh_token"]),
    }
    own, foreign = [], []
    for flow, (grant, keys) in grants.items():
        if token_url := text(mapping(flows.get(flow)).get("tokenUrl")):
            lines = [f"oauth2.token_url = {_quoted(token_url)}"]
            lines += [f"oauth2.{key} = {_variable(user, key)}" for key in keys]
            if scopes := list(mapping(flows[flow].get("scopes")))[:20]:
                lines.append(f"oauth2.scopes = [{', '.join(map(_quoted, scopes))}]")
            # A document alone never leads to another origin, least of all with a password.
            if _is_at(token_url, address):
                own.append((f"The OAuth 2 {grant} grant, {about}.", lines))
            else:
                foreign.append((f"The OAuth 2 {grant} grant, {about}. Check its address: it is another origin.", lines))
    return [*own, (f"A fixed token for {about}.", [f"bearer = {_variable(user, 'TOKEN')}"]), *foreign]


def _is_at(url: str, address: str | None) -> bool:
    try:
        return urlsplit(url)[:2] in (("", ""), urlsplit(address or "")[:2])
    except ValueError:
        return False


def _login(api: Api, user: str) -> list[str]:
    """The lines for an operation that takes a name and a password, if there is one."""
    for operation in api.operations.values():
        if operation.method != "POST" or operation.variables or not _LOGIN_PATH.search(operation.path):
            continue
        fields = list(operation.body.schema.properties) if operation.body else []
        password = next(filter(_PASSWORD.search, fields), None)
        username = next((field for field in fields if field != password and _USERNAME.search(field)), None)
        if operation.body and username and password:
            pairs = (
                f"{_key(username)} = {_variable(user, 'USERNAME')}, {_key(password)} = {_variable(user, 'PASSWORD')}"
            )
            return [
                f"login.url = {_quoted(api.base_path + operation.path)}",
                f"login.{'json' if is_json(operation.body.type) else 'form'} = {{ {pairs} }}",
                *(f"login.token = {_quoted(place)}" for place in _token_places(operation)[:1]),
            ]
    return []


def _token_places(operation: Operation) -> list[str]:
    tables: dict[str, Schema] = {"body": operation.returns}
    tables |= {f"body.{name}": child for name, child in operation.returns.properties.items()}
    return [f"{at}.{name}" for at, schema in tables.items() for name in schema.properties if _TOKEN.fullmatch(name)]


def _variable(user: str, name: str) -> str:
    suffix = re.sub(r"[^A-Za-z0-9]+", "_", name).upper()
    return f'"${{{user}_{suffix}}}"'


def _plain(words: str) -> str:
    """Text from a document as one line, which cannot name an environment variable."""
    printable = "".join(character if character.isprintable() else " " for character in words[:300])
    return " ".join(printable.replace("${", "$ {").split())


def _quoted(words: str) -> str:
    return json.dumps(_plain(words), ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)


def _commented(lines: list[str]) -> list[str]:
    return [f"# {line}" for line in lines]
