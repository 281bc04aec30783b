"""Creations that many tests make with different values, as functions: `create_pet(owner, name="Rex")`."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

from restwright.scenario import Role
from restwright.suites import trees
from restwright.suites.lowering import Lowering
from restwright.suites.naming import Names
from restwright.suites.outline import Move, owner, part_of, stem, symbols
from restwright.suites.program import CHANGES, Factory, Send

_FROM = 3  # uses
_RANDOM_WORD = re.compile(r"unique\('([a-z]{3,8})(\?+)'\)")


def add_factories(tests: list[list[Move]], names: Names, user: Callable[[Role], str]) -> list[Factory]:
    """Sets `made_by` on each move that a factory can make."""
    alike: dict[str, list[tuple[Move, str]]] = defaultdict(list)
    steps = {move: repr([other.step for other in moves]) for moves in tests for move in moves}
    for moves in tests:
        for move in moves[:-1]:
            if (result := move.only_result(moves)) is not None and not move.variables and _members(move) is not None:
                alike[_signature(move, result)].append((move, result))
    factories = []
    for uses in (uses for uses in alike.values() if len(uses) >= _FROM):
        usual = _usual([_members(move) or {} for move, _ in uses])
        factories.append(factory := _factory(*uses[0], usual, names, user))
        for move, _ in uses:
            members = (_members(move) or {}).items()
            changes = trees.mapping((k, v) for k, v in members if k not in usual or _differs(v, usual[k], steps[move]))
            move.made_by = factory, [*map(ast.Name, _parameters(move)), changes]
    return factories


def _members(move: Move) -> dict[str, ast.expr] | None:
    is_plain = move.has_plain_json and move.step.media_type == "application/json"
    return trees.entries(move.sent["body"]) if is_plain else None


def _differs(value: ast.expr, usual: ast.expr, test: str) -> bool:
    """One random word is as good as another, unless the test mentions it again."""
    ours, theirs = (_RANDOM_WORD.fullmatch(ast.unparse(node)) for node in (value, usual))
    if ours and theirs and ours[2] == theirs[2] and test.count(ours[1]) == 1:
        return False
    return ast.dump(value) != ast.dump(usual)


def _outside_body(move: Move) -> list[ast.expr]:
    return [*(value for place, value in move.sent.items() if place != "body"), *move.undo.values()]


def _parameters(move: Move) -> list[str]:
    """The records that its address depends on."""
    return list(dict.fromkeys(s for s in symbols(*_outside_body(move)) if owner(s) != move.step.name))


def _signature(move: Move, result: str) -> str:
    parameters = _parameters(move)
    values = ast.List([*_outside_body(move), ast.Name(result)])
    general = trees.renamed(values, lambda s: repr((s in parameters and parameters.index(s) + 1, part_of(s))))
    return repr([move.step.operation, move.step.user, move.status, ast.dump(general)])


def _usual(bodies: list[dict[str, ast.expr]]) -> dict[str, ast.expr]:
    """The commonest value of each key that all bodies have, unless it depends on another record."""
    usual = {}
    for key in (key for key in bodies[0] if all(key in body for body in bodies)):
        values = {ast.dump(body[key]): body[key] for body in bodies}
        [(commonest, _)] = Counter(ast.dump(body[key]) for body in bodies).most_common(1)
        if not symbols(values[commonest]):
            usual[key] = values[commonest]
    return usual


def _factory(move: Move, result: str, usual: dict[str, ast.expr], names: Names, user: Callable[[Role], str]) -> Factory:
    by = "" if move.step.user == "first" else f"_as_{user(move.step.user)}"
    name, inner = names.take(f"create_{stem(move.step.name)}{by}", f"add_{stem(move.step.name)}{by}"), names.inner()
    parameters = {symbol: inner.take(stem(owner(symbol))) for symbol in _parameters(move)}
    lowering = Lowering(inner, user, parameters)
    [body] = lowering.paragraphs([replace(move, sent=move.sent | {"body": trees.mapping([])})], result=result)
    assert isinstance(body[0], Send)
    changes = ast.Name(CHANGES)
    body[0].request.body = trees.call("$overlaid", trees.mapping(usual.items()), changes) if usual else changes
    return Factory(name, list(lowering.users), [], body, lowering.bindings.get(result), list(parameters.values()))
