"""A plan as a Maven project with REST Assured, for JUnit 5 or TestNG."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from restwright.errors import RestwrightError
from restwright.scenario import Paging
from restwright.suites import trees
from restwright.suites.java_expressions import as_node, condition, string, text, value
from restwright.suites.layout import wrapped
from restwright.suites.logins import INVALID, Logins
from restwright.suites.naming import JAVA_KEYWORDS, camel, identifier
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
    Variable,
    When,
)
from restwright.suites.templates import template
from restwright.suites.wire import ALL_PAGES

_WIDTH = 120
_STATIC = ("Api", "Checks", "Containers", "Encoding", "Json", "Race")  # the support classes whose members tests import
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')


@dataclass(frozen=True)
class _Framework:
    test: str
    after: str
    after_arguments: str
    skip: str
    artifact: tuple[str, str, str]


_FRAMEWORKS = {
    "junit": _Framework(
        "org.junit.jupiter.api.Test",
        "org.junit.jupiter.api.AfterEach",
        "",
        "org.opentest4j.TestAbortedException",
        ("org.junit.jupiter", "junit-jupiter", "5.14.5"),
    ),
    "testng": _Framework(
        "org.testng.annotations.Test",
        "org.testng.annotations.AfterMethod",
        "(alwaysRun = true)",
        "org.testng.SkipException",
        ("org.testng", "testng", "7.11.0"),
    ),
}


@dataclass(frozen=True)
class RestAssured:
    framework: Literal["junit", "testng"]
    package: str
    resources = "src/test/resources/"

    def __post_init__(self) -> None:
        if not all(
            re.fullmatch(r"[A-Za-z]\w*", p, re.ASCII) and p not in JAVA_KEYWORDS for p in self.package.split(".")
        ):
            raise RestwrightError(f"{self.package!r} is not a Java package.", "Write it like com.example.api.")

    def path(self, module: Module) -> str:
        return self._path(_class_name(module))

    def test_id(self, module: Module, test: Test) -> str:
        return f"{_class_name(module)}#{_method_name(test)}"

    def module(self, module: Module, fixtures: list[Fixture]) -> str:
        """`fixtures` are defined in the class itself."""
        modifier = "public " if self.framework == "testng" else ""
        tests = [_test(test, modifier) for test in module.tests]
        members = "\n\n".join([*tests, *map(_helper, module.helpers), *map(_fixture, fixtures)])
        code = f"{modifier}class {_class_name(module)} extends ApiTest {{\n{members}\n}}\n"
        return self._unit(code, _FRAMEWORKS[self.framework].test)

    def support(self, logins: Logins, fixtures: list[Fixture]) -> dict[str, str]:
        """`fixtures` are shared by all classes."""
        framework = _FRAMEWORKS[self.framework]
        base = template("restassured/ApiTest.java").replace(
            "@USERS@", "\n".join(_user(n, logins) for n in logins.variables)
        )
        base = base.replace("@AFTER@", f"@{framework.after.rpartition('.')[2]}{framework.after_arguments}")
        base = base.replace("@SKIP@", framework.skip.rpartition(".")[2])
        base = base.replace("@FIXTURES@", "".join(f"\n{_fixture(fixture)}\n" for fixture in fixtures))
        pom = template("restassured/pom.xml").replace("@PACKAGE@", self.package)
        for name, part in zip(("@GROUP@", "@ARTIFACT@", "@VERSION@"), framework.artifact, strict=True):
            pom = pom.replace(name, part)
        files = {
            self._path(name): f"package {self.package};\n\n{template(f'restassured/{name}.java')}"
            for name in (*_STATIC, "Call", "Paging", "Times", "User")
        }
        return files | {self._path("ApiTest"): self._unit(base, framework.after, framework.skip), "pom.xml": pom}

    def _path(self, name: str) -> str:
        return f"src/test/java/{self.package.replace('.', '/')}/{name}.java"

    def _unit(self, code: str, *imports: str) -> str:
        bare = _STRING.sub("", code)
        used = {*re.findall(r"(?<![.\w])(\w+)\(", bare), *re.findall(r"\b[A-Z]+\b", bare)}
        static = [f"{self.package}.{name}.{member}" for name in _STATIC for member in _members(name) & used]
        static += ["io.restassured.http.ContentType.JSON"] if "(JSON)" in bare else []
        types = [*imports, *(["com.fasterxml.jackson.databind.JsonNode"] if "JsonNode " in bare else [])]
        blocks = [
            "".join(f"import static {n};\n" for n in sorted(static)),
            "".join(f"import {n};\n" for n in sorted(types)),
        ]
        return "\n".join(filter(None, [f"package {self.package};\n", *blocks, code]))


@cache
def _members(name: str) -> set[str]:
    return set(re.findall(r"^    static [^(=]* (\w+)(?:\(| =)", template(f"restassured/{name}.java"), re.M))


def _class_name(module: Module) -> str:
    name = camel(f"the_{module.name}").removeprefix("the")
    return "ApiRootTest" if name == "Api" else f"{name}Test"


def _method_name(test: Test) -> str:
    """The prefix keeps it from hiding a method of the support code."""
    return camel(f"test_{test.name}")


def _user(name: str, logins: Logins) -> str:
    first = f'User.named("{next(iter(logins.users), "")}").forged()'
    user = f'User.named("{name}")' if name in logins.users else first if name == INVALID else "User.anonymous()"
    return f"    static final User {camel(name)} = {user};"


def _creation(fixture: Fixture, declared: str = "") -> str:
    if isinstance(fixture, Factory):
        name, parameters = fixture.name, [*fixture.parameters, CHANGES]
    else:
        name, parameters = f"new_{fixture.name}", [need.name for need in fixture.needs if need.result]
    return f"{camel(name)}({', '.join(declared + camel(parameter) for parameter in parameters)})"


def _fixture(fixture: Fixture) -> str:
    head = f"    static {'JsonNode' if fixture.result else 'void'} {_creation(fixture, 'JsonNode ')} {{"
    body = [*_block(fixture.body, 8), *([f"        return {as_node(fixture.result)};"] if fixture.result else [])]
    if fixture.result and isinstance(create := fixture.body[-1], Create):
        body = wrapped(f"return {_line(replace(create, name=''))};", 8, _WIDTH, java=True)
    return "\n".join([head, *body, "    }"])


def _helper(helper: Helper) -> str:
    parameters = ", ".join(f"JsonNode {camel(name)}" for name in helper.parameters)
    return "\n".join([f"    static void {camel(helper.name)}({parameters}) {{", *_block(helper.body, 8), "    }"])


def _test(test: Test, modifier: str) -> str:
    indent = 12 if test.known_bug else 8
    paragraphs = ["\n".join(_block(paragraph, indent)) for paragraph in test.body]
    set_up: list[str] = []
    for fixture in reversed(test.fixtures):  # a record that nothing reads gets no variable
        is_read = re.search(rf"\b{camel(fixture.name)}\b", _STRING.sub("", "".join([*set_up, *paragraphs])))
        set_up.insert(
            0, f"        {f'var {camel(fixture.name)} = ' if is_read and fixture.result else ''}{_creation(fixture)};"
        )
    body = "\n\n".join(paragraphs)
    if test.known_bug:
        reason = string(test.known_bug) + (", Call.NoAnswer.class" if test.went_unanswered else "")
        marker = "knownRace" if test.is_race and not test.went_unanswered else "knownBug"
        body = f"        {marker}({reason}, () -> {{\n{body}\n        }});"
    return "\n".join(
        ["    @Test", f"    {modifier}void {_method_name(test)}() {{", *set_up, *[""][: len(set_up)], body, "    }"]
    )


def _block(statements: list[Statement], indent: int) -> Iterator[str]:
    for statement in statements:
        nested = isinstance(statement, When | Each)
        yield from wrapped(_line(statement) + (" {" if nested else ";"), indent, _WIDTH, java=True)
        if isinstance(statement, When | Each):
            yield from _block(statement.body, indent + 4)
            yield " " * indent + "}"


def _line(statement: Statement) -> str:
    match statement:
        case Send(request, status, _, name, result):
            response = _response(request, status)
            return f"var {camel(name)} = {value(result).replace(RESPONSE, response, 1)}" if name else response
        case Create(name, factory, arguments):
            call = f"{camel(factory.name)}({', '.join(map(as_node, arguments))})"
            return f"var {camel(name)} = {call}" if name else call
        case Afterwards(request):
            return _request(request, "afterwards", _query(request.query))
        case Do(function, arguments):
            return f"{camel(function)}({', '.join(map(value, arguments))})"
        case Let(name, node):
            return f"var {camel(name)} = {as_node(node)}"
        case Assert(claim, label):
            return _assertion(claim, [value(label)] if label else [])
        case Assume(node):
            return f"assume({condition(node)})"
        case When(node):
            return f"if ({condition(node)})"
        case Each(variable, items):
            values = (
                items if isinstance(items, ast.List) or trees.called(items) == "$copies" else trees.call("list", items)
            )
            return f"for (var {camel(variable)} : {value(values)})"


def _assertion(claim: ast.expr, label: list[str]) -> str:
    match claim:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[right]):
            name, arguments = "assertEqual" if isinstance(op, ast.Eq) else "assertNotEqual", [value(left), value(right)]
        case ast.Call(func=ast.Name(id="same" | "conforms" as function), args=[left, right]):
            name, arguments = "assertAlike" if function == "same" else "assertConforms", [value(left), value(right)]
        case _:
            name, arguments = "assertHolds", [condition(claim)]
    return f"{name}({', '.join([*arguments, *label])})"


def _response(request: Request, status: int | None) -> str:
    then = f".statusCode({status})" if status else ""
    if request.pages:
        page = _request(request, "given", "pageQuery")
        code = f"{_paging(request.pages)}.read({_query(request.query) or 'query()'}, pageQuery -> {page}.then())"
    else:
        code = f"{_request(request, 'given', _query(request.query))}.then()"
    if request.copies > 1:
        code = f"atOnce({request.copies}, () -> {code})"
    if request.until:
        code = f"until(() -> {code}, {request.until[0]} -> {condition(request.until[1])})"
    return code + then


def _query(pairs: Pairs) -> str:
    return _spread("query", pairs) if pairs else ""


def _spread(function: str, pairs: Pairs) -> str:
    return f"{function}({', '.join(f'{string(name)}, {value(node)}' for name, node in pairs)})"


def _request(request: Request, start: str, query: str) -> str:
    links = [f"{start}({camel(request.user)})"]
    if request.base_path is not None:
        links.append(f"baseUri(origin() + {string(request.base_path)})")
    if query:
        links.append(f"queryParams({query})")
    links += [f"header({string(name)}, {text(node)})" for name, node in request.headers]
    links += [f"cookie({string(name)}, {value(trees.call('encoded', node))})" for name, node in request.cookies]
    if request.encoding == "multipart":
        links.append(f"contentType({string(request.media_type.partition(';')[0])} + BOUNDARY)")
    elif request.media_type:
        links.append(
            f"contentType({'JSON' if request.media_type == 'application/json' else string(request.media_type)})"
        )
    if request.encoding in ("form", "multipart"):
        links.append(f"body({_spread(request.encoding, request.fields)})")
    elif request.body:
        links.append(
            f"body({as_node(request.body) if request.encoding == 'json' else f'bytes({value(request.body)})'})"
        )
    path, values = "", []
    for piece in request.path:
        if isinstance(piece, Variable):
            name = identifier(piece.name)
            values.append(f"{piece.encoder}({value(piece.value)})")
            piece = f"{{{name}{len(values) if f'{{{name}}}' in path else ''}}}"
        path += piece
    verb, arguments = request.verb, [string(path), *values]
    if not verb:
        verb, arguments = "request", [string(request.method), *arguments]
    return ".".join([*links, f"{verb}({', '.join(arguments)})"])


def _paging(paging: Paging) -> str:
    how = {"none": "none()", "link": "link()"}.get(paging.kind, f"{paging.kind}({string(paging.parameter)})")
    links = [f"{name}({', '.join(map(string, keys))})" for name in ("items", "next") if (keys := getattr(paging, name))]
    usual = {"first": 1, "size": 0, "max_pages": ALL_PAGES}
    links += [f"{camel(name)}({getattr(paging, name)})" for name in usual if getattr(paging, name) != usual[name]]
    return ".".join(["Paging", how, *links])
