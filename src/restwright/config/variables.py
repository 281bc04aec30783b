"""`${NAME}` in a config stands for an environment variable. This goes from names to values, and back."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from restwright.config.users import TOKEN, User

VARIABLE = re.compile(r"\$\{(\w+)\}")
# Keys of a user that describe the login, and say nothing secret.
_PUBLIC = re.compile(r"login\.(url|method|token)|oauth2\.(token_url|client_auth|scopes.*)|.*\.(content-type|accept)")


def map_strings(value: Any, change: Callable[[str, tuple[str, ...]], str], path: tuple[str, ...] = ()) -> Any:
    """A copy in which each string is `change(string, the keys that lead to it)`."""
    if isinstance(value, dict):
        return {key: map_strings(child, change, (*path, str(key))) for key, child in value.items()}
    if isinstance(value, list):
        return [map_strings(child, change, (*path, str(index))) for index, child in enumerate(value)]
    return change(value, path) if isinstance(value, str) else value


def _templates(data: Any) -> list[str]:
    if isinstance(data, dict | list):
        return [text for child in (data.values() if isinstance(data, dict) else data) for text in _templates(child)]
    return [data] if isinstance(data, str) and VARIABLE.search(data) else []


def variables_in(data: Any) -> list[str]:
    """The names that a string, or the strings in a table, refer to."""
    return list(dict.fromkeys(name for text in _templates(data) for name in VARIABLE.findall(text)))


def expand(data: Any, values: Mapping[str, str]) -> Any:
    return map_strings(data, lambda text, _: VARIABLE.sub(lambda match: values[match[1]], text))


def remember_spelling(user: User, written: Any, values: Mapping[str, str]) -> None:
    user._variables = {name: values[name] for name in variables_in(written)}
    user._written = {expand(text, values): text for text in _templates(written)}


def without_secrets(name: str, user: User) -> tuple[dict[str, Any], dict[str, str]]:
    """The user's table in a form that may be stored, and the value of each variable that it refers to.

    A value that the file wrote with `${NAME}` keeps that spelling. Any other value that may be secret gets a variable
    named after its place, such as `${ALICE_PASSWORD}`.
    """
    values = dict(user._variables)

    def spell(text: str, path: tuple[str, ...]) -> str:
        if text in user._written:
            return user._written[text]
        if TOKEN in text or (_PUBLIC.fullmatch(".".join(path).lower()) and "?" not in text):
            return text
        variable = re.sub(r"\W+", "_", f"{name}_{path[-1]}", flags=re.ASCII).upper()
        variable = f"USER_{variable}" if variable[0].isdigit() else variable
        while values.setdefault(variable, text) != text:
            variable += "_"
        return f"${{{variable}}}"

    table = map_strings(user.model_dump(mode="json", exclude_defaults=True), spell)
    return table, {variable: values[variable] for variable in variables_in(table)}
