"""Web Fuzzing Commons auth files, as the tables of `[users]`. Every published way to describe a token is read."""

import json
from pathlib import Path
from typing import Any

import yaml

from restwright.config.users import TOKEN
from restwright.errors import RestwrightError
from restwright.files import read_text

_MAX_BYTES = 2**20
_MAX_VALUES = 100_000  # with aliases spelt out


class _Unusable(Exception):
    pass


def read_auth_file(path: Path) -> dict[str, dict[str, Any]]:
    text = read_text(path, "auth file", _MAX_BYTES)
    try:
        data = _parse(text)
        if not isinstance(data, dict) or not data.get("auth"):
            raise _Unusable("it has no `auth` list")
        entries = [_merged(data.get("authTemplate") or {}, entry) for entry in data["auth"]]
        users = {str(entry["name"]): _user(entry) for entry in entries}
        if len(users) < len(entries):
            raise _Unusable("two entries have the same name")
        return users
    except yaml.YAMLError as error:  # its own text quotes the line, which may hold a password
        mark = getattr(error, "problem_mark", None)
        problem = f"it is not valid YAML or JSON{f' at line {mark.line + 1}' if mark else ''}"
    except KeyError as error:
        problem = f"an entry lacks `{error.args[0]}`"
    except (TypeError, AttributeError, RecursionError):
        problem = "its entries do not have the expected shape"
    except _Unusable as error:
        problem = str(error)
    raise RestwrightError(f"Cannot use the auth file {path}: {problem}.", "docs/logins.md shows one.")


class _Loader(yaml.SafeLoader):
    """Reads a password such as 0123 or no as the text that it is."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # noqa: RUF012


def _parse(text: str) -> Any:
    try:
        return json.loads(text)  # YAML does not allow the tabs that JSON does
    except ValueError:
        data = yaml.load(text, _Loader)
    values = [data]
    for value in values:
        values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(values) > _MAX_VALUES:
            raise _Unusable(f"it has more than {_MAX_VALUES:,} values")
    return data


def _merged(template: Any, entry: Any) -> Any:
    if isinstance(template, dict) and isinstance(entry, dict):
        return template | {key: _merged(template.get(key), value) for key, value in entry.items()}
    return entry


def _headers(entries: Any) -> dict[str, str]:
    return {header["name"]: header["value"] for header in entries or ()}


def _user(entry: dict[str, Any]) -> dict[str, Any]:
    if entry.get("createUsers"):
        raise _Unusable(f"{entry['name']} has `createUsers`, and restwright uses only accounts that exist")
    user: dict[str, Any] = {"headers": _headers(entry.get("fixedHeaders")), "query": {}}
    if endpoint := entry.get("loginEndpointAuth"):
        user["login"] = login = _login(endpoint)
        if token := endpoint.get("token"):
            login["token"] = _token_source(token)
            login["keep_cookies"] = str(endpoint.get("expectCookies")).lower() == "true"
            name = token.get("sendName") or token.get("httpHeaderName") or "Authorization"
            template = token.get("headerPrefix", "") + TOKEN + token.get("headerPostfix", "")
            user["query" if token.get("sendIn") == "query" else "headers"][name] = token.get("sendTemplate", template)
    return user


def _login(endpoint: dict[str, Any]) -> dict[str, Any]:
    url = endpoint.get("externalEndpointURL") or "/" + endpoint["endpoint"].lstrip("/")
    login = {"url": url, "method": endpoint.get("verb", "POST").upper(), "headers": _headers(endpoint.get("headers"))}
    content_type = endpoint.get("contentType", "")
    if content_type:
        login["headers"]["Content-Type"] = content_type
    if payload := endpoint.get("payloadUserPwd"):
        fields = {payload["usernameField"]: payload["username"], payload["passwordField"]: payload["password"]}
        login["form" if "urlencoded" in content_type else "json"] = fields
    elif "payloadRaw" in endpoint:
        login["body"] = endpoint["payloadRaw"]
    return login


def _token_source(token: dict[str, Any]) -> str:
    if token.get("extractFromHeader") or token.get("extractFrom") == "header":
        return f"header.{token.get('extractFromHeader') or token['extractSelector']}"
    pointer = token["extractFromField"] if "extractFromField" in token else token["extractSelector"]
    return f"body/{pointer.removeprefix('/')}" if pointer else "body"
