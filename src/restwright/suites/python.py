"""A plan as pytest modules."""

import ast
import importlib.util
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from keyword import iskeyword

from restwright.scenario import Paging
from restwright.suites import trees
from restwright.suites.isolation import must_run_alone
from restwright.suites.layout import wrapped
from restwright.suites.logins import INVALID, Logins
from restwright.suites.program import (
    CHANGES,
    RESPONSE,
    Afterwards,
    Assert,
    Assume,
    Create,
    Do,
    Each,
    Factory,
    Fixture,
    Helper,
    Let,
    Module,
    Pairs,
    Request,
    Send,
    Statement,
    Test,
    When,
    Written,
)
from restwright.suites.python_expressions import condition, string, value
from restwright.suites.templates import template
from restwright.suites.wire import ALL_PAGES
from restwright.words import vocabulary

_WIDTH = 88
# The ids of a response encode themselves in an f-string; see `Record` in the support code.
_ID = re.compile(r"\w+(\[(\d+|'\w+')\])*\['(\w+_)?(id|uuid|number)'\]", re.ASCII)
_SIMPLE = re.compile(r"[\w.()\[\]', -]+", re.ASCII)
_FIND_SUPPORT = """from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # whichever way pytest imports tests

"""
_IMPORTS = {
    "datetime": vocabulary("timedelta"),
    "api_checks": vocabulary(
        "MISSING as_text ascending assert_fields assert_kept assume changed conforms date descending dig distinct find "
        "last_segment matches noon now number pause plus rounded same to_json today unique violations"
    ),
    "api_client": vocabulary("Cleanup Client Paging"),
    "api_collections": vocabulary(
        "difference ends_with entries floor_divided intersection is_subset numbered object_of set_of starts_with "
        "union values_of zipped"
    ),
    "api_encoding": vocabulary("deep delimited from_base64 segment segments upload xml_text"),
    "api_login": vocabulary("NoAnswer"),
    "api_turns": vocabulary("taking_turns"),
}


@dataclass(frozen=True)
class Pytest:
    resources = ""  # data files lie beside the code

    def path(self, module: Module) -> str:
        return f"test_{module.name}.py"

    def test_id(self, module: Module, test: Test) -> str:
        return f"{self.path(module)}::test_{test.name}"

    def module(self, module: Module, fixtures: list[Fixture]) -> str:
        """`fixtures` are defined in the module itself."""
        code = "\n\n\n".join([*map(_fixture, fixtures), *map(_helper, module.helpers), *map(_test, module.tests)])
        return formatted(f"{_imports(code)}\n\n{code}\n")

    def support(self, logins: Logins, fixtures: list[Fixture]) -> dict[str, str]:
        """`fixtures` are shared by all modules."""
        clients = [_client(name, logins) for name in logins.variables]
        code = "\n\n\n".join([template("pytest/conftest.py"), *clients, *map(_fixture, fixtures)])
        files = {f"{name}.py": template(f"pytest/{name}.py") for name in _IMPORTS if name.startswith("api_")}
        imports = _imports(code).replace("import pytest\n", _FIND_SUPPORT).replace("\n\nfrom pathlib", "\nfrom pathlib")
        conftest = f'"""The clients and records that the tests share."""\n\nimport sys\n{imports}\n\n{code}\n'
        return files | {"conftest.py": formatted(conftest), "requirements.txt": "jsonschema\npytest\nrequests\n"}


def formatted(code: str) -> str:
    """As `ruff format` leaves it, where ruff is installed."""
    if importlib.util.find_spec("ruff") is None:
        return code
    command = [sys.executable, "-P", "-m", "ruff", "format", "--isolated", "--no-cache", "-"]
    done = subprocess.run(command, input=code, capture_output=True, encoding="utf-8", check=False)
    return done.stdout if done.returncode == 0 else code


def _imports(code: str) -> str:
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    lines = {
        module: f"from {module} import {', '.join(_in_order(used & names))}"
        for module, names in _IMPORTS.items()
        if used & names
    }
    libraries = [*(["import pytest"] if "pytest" in used else []), *(v for k, v in lines.items() if k != "datetime")]
    return "\n\n".join(filter(None, [lines.get("datetime"), "\n".join(libraries)])) + "\n"


def _in_order(names: set[str]) -> list[str]:
    return sorted(names, key=lambda name: (not name.isupper(), name))


def _client(name: str, logins: Logins) -> str:
    first = next(iter(logins.users), "")
    login = f"{name!r}, " if name in logins.users else f"{first!r}, " if name == INVALID else "None, "
    arguments = f"{login}cleanup{', forged=True' if name == INVALID else ''}"
    return f"@pytest.fixture\ndef {name}(cleanup):\n    return Client({arguments})"


def _fixture(fixture: Fixture) -> str:
    head = f"def {fixture.name}({', '.join([*fixture.uses, *(need.name for need in fixture.needs)])}):"
    lines, indent = ["@pytest.fixture", *wrapped(head, 0, _WIDTH)], 8 if isinstance(fixture, Factory) else 4
    body = [
        *_block(fixture.body, indent),
        *([f"{' ' * indent}return {value(fixture.result)}"] if fixture.result else []),
    ]
    if isinstance(fixture, Factory):
        parameters = ", ".join([*fixture.parameters, "/", f"**{CHANGES}"]).removeprefix("/, ")
        body = [f"    def create({parameters}):", *body, "", "    return create"]
    elif isinstance(create := fixture.body[-1], Create):
        body = wrapped(f"return {_creation(create)}", indent, _WIDTH)
    return "\n".join([*lines, *body])


def _creation(create: Create) -> str:
    *records, changes = create.arguments
    members = trees.entries(changes) or {}
    plain = all(key.isascii() and key.isidentifier() and not iskeyword(key) and key != "__debug__" for key in members)
    keywords = [f"{key}={value(node)}" for key, node in members.items()] if plain else [f"**{value(changes)}"]
    return f"{create.factory.name}({', '.join([*map(value, records), *keywords])})"


def _helper(helper: Helper) -> str:
    return "\n".join([f"def {helper.name}({', '.join(helper.parameters)}):", *_block(helper.body, 4)])


def _test(test: Test) -> str:
    head = ["@pytest.mark.alone"] if must_run_alone(test.scenario) else []
    if test.known_bug:
        raises = "(AssertionError, NoAnswer)" if test.went_unanswered else "AssertionError"
        head.append(f"@pytest.mark.xfail(strict={not test.is_race}, raises={raises}, reason={string(test.known_bug)})")
    head.append(f"def test_{test.name}({', '.join([*test.uses, *(fixture.name for fixture in test.fixtures)])}):")
    body = "\n\n".join("\n".join(_block(paragraph, 4)) for paragraph in test.body)
    return "\n".join([*(line for code in head for line in wrapped(code, 0, _WIDTH)), body])


def _block(statements: list[Statement], indent: int) -> Iterator[str]:
    for statement in statements:
        for line in _lines(statement):
            yield from wrapped(line, indent, _WIDTH)
        if isinstance(statement, When | Each):
            yield from _block(statement.body, indent + 4)


def _lines(statement: Statement) -> list[str]:
    match statement:
        case Send(request, status, True, name, label=label) if status:
            name = name or "response"
            return [f"{name} = {_request(request)}", f"assert {name}.status_code == {status}{label and f', {label}'}"]
        case Send(request, status, _, name, result):
            response = _request(request, status=status)
            return [f"{name} = {value(result).replace(RESPONSE, response, 1)}" if name else response]
        case Create(name):
            return [f"{name} = {_creation(statement)}" if name else _creation(statement)]
        case Afterwards(request):
            return [_request(request, ".afterwards")]
        case Do(function, arguments):
            return [f"{function}({', '.join(map(condition, arguments))})"]
        case Let(name, node):
            return [f"{name} = {value(node)}"]
        case Assert(claim, label):
            return [f"assert {condition(claim)}" + (f", {value(label)}" if label else "")]
        case Assume(node):
            return [f"assume({condition(node)})"]
        case When(node):
            return [f"if {condition(node)}:"]
        case Each(variable, items):
            return [f"for {variable} in {condition(items)}:"]


def _request(request: Request, when: str = "", status: int | None = None) -> str:
    verb, headers = request.verb, list(request.headers)
    options = {"params": _pairs(request.query)}
    usual = {
        "json": "application/json",
        "form": "application/x-www-form-urlencoded",
        "multipart": "multipart/form-data",
    }
    if request.media_type and request.media_type != usual.get(request.encoding):
        headers.append(("Content-Type", ast.Constant(request.media_type)))
    if request.encoding != "none":
        keyword = {"json": "json", "multipart": "multipart"}.get(request.encoding, "data")
        options[keyword] = value(request.body) if request.body else _pairs(request.fields) or "{}"
    options |= {"headers": _pairs(headers), "cookies": _pairs(request.cookies)}
    if request.pages:
        options["pages"] = _paging(request.pages)
    if request.until:
        options["until"] = f"lambda {request.until[0]}: {condition(request.until[1])}"
    if request.base_path is not None:
        options["base_path"] = string(request.base_path)
    if request.copies > 1:
        options["copies"] = str(request.copies)
    options["expect"] = str(status or "")
    arguments = [_path(request), *(f"{keyword}={code}" for keyword, code in options.items() if code)]
    if not verb:
        verb, arguments = "request", [string(request.method), *arguments]
    return f"{request.user}{when}.{verb}({', '.join(arguments)})"


def _pairs(pairs: Pairs) -> str:
    grouped: dict[str, list[ast.expr]] = {}
    for name, node in pairs:
        grouped.setdefault(name, []).append(node)
    return value(trees.mapping((k, v[0] if len(v) == 1 else ast.List(v)) for k, v in grouped.items())) if pairs else ""


def _path(request: Request) -> str:
    """Literal text is percent-encoded, so it holds no quotation mark, brace or backslash."""
    text = ""
    for piece in request.path:
        if isinstance(piece, str):
            text += piece
            continue
        code = value(piece.value)
        is_written = any(isinstance(node, Written) for node in ast.walk(piece.value))
        encodes_itself = piece.encoder == "segment" and _ID.fullmatch(code) and not is_written
        code = code if encodes_itself else f"{piece.encoder}({code})"
        text += f"{{{code}}}" if _SIMPLE.fullmatch(code) else f'" + {code} + f"'
    if all(isinstance(piece, str) for piece in request.path):
        return f'"{text}"'
    return re.sub(r'\bf("[^"{]*")(?= \+|$)', r"\1", f'f"{text}"'.removesuffix(' + f""'))


def _paging(paging: Paging) -> str:
    usual = Paging(parameter=paging.kind if paging.parameter else "", max_pages=ALL_PAGES)
    options = {name: value for name, value in vars(paging).items() if value != getattr(usual, name)}
    options = {name: list(v) if isinstance(v, tuple) else v for name, v in options.items() if name != "kind"}
    kind = [repr(paging.kind)] if paging.kind != "none" else []
    return f"Paging({', '.join([*kind, *(f'{name}={v!r}' for name, v in options.items())])})"
