"""A scenario with its plumbing resolved.

`read.body.price` becomes the member `price` of the symbol `read:body`. What a step sent is known before the test
runs, so a reference to it is replaced by the value, unless that is random or long and deserves a variable.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from restwright.readers.names import ENVELOPES
from restwright.scenario import Scenario, Step
from restwright.scenario.model import LOCATIONS
from restwright.spec.model import SAFE_METHODS, is_json
from restwright.suites import spelling, trees
from restwright.suites.claims import STATUS_PARTS, Assertion, Claims
from restwright.suites.program import Factory
from restwright.suites.trees import Unsupported

_PARTS = (*STATUS_PARTS, "body", "headers", "items", "complete", "sizes", "statuses", "bodies", "successes")
_LONG = 60  # characters of a value that is not repeated in an assertion


@dataclass(eq=False)
class Move:
    step: Step
    status: int | None  # the one that the test insists on
    sent: dict[str, ast.expr] = field(default_factory=dict)  # by location
    variables: dict[str, ast.expr] = field(default_factory=dict)  # parts of the request, by symbol
    undo: dict[str, ast.expr] = field(default_factory=dict)  # what the removal sends, by location
    claims: list[Assertion] = field(default_factory=list)
    until: ast.expr | None = None
    variants: list[ast.expr] = field(default_factory=list)  # it is made once for each, which is laid over its body
    then: list["Move"] = field(default_factory=list)  # what follows each variant
    calls: list[tuple[str, list[ast.expr]]] = field(default_factory=list)  # helpers that make further claims
    made_by: tuple[Factory, list[ast.expr]] | None = None  # with the arguments

    @property
    def has_plain_json(self) -> bool:
        """Whether its body is sent as it is written, so that members can be laid over it."""
        is_derived = self.step.styles.get("body", "").startswith(("patch", "verbatim"))
        return is_json(self.step.media_type or "") and not is_derived and "mask" not in self.step.styles.values()

    def only_result(self, moves: list["Move"]) -> str | None:
        """If it is a plain creation: the one symbol by which its test knows the record, or empty if there is none."""
        if not self.step.creates or self.step.checks or self.step.copies > 1 or not 200 <= (self.status or 0) < 300:
            return None
        others = [symbol for move in moves if move is not self for symbol in move.all_symbols()]
        used, by_itself = ({s for s in found if owner(s) == self.step.name} for found in (others, self.symbols()))
        results = used or by_itself
        return next(iter(results), "") if len(results) <= 1 else None

    def symbols(self) -> list[str]:
        """Those that it reads, outside `until`."""
        claims = [part for claim in self.claims for part in (claim.expect, *claim.guard)]
        own = symbols(*self.sent.values(), *self.variables.values(), *self.undo.values(), *self.variants, *claims)
        own += [symbol for _, arguments in self.calls for symbol in symbols(*arguments)]
        return own + [symbol for move in self.then for symbol in move.symbols()]

    def all_symbols(self) -> list[str]:
        return self.symbols() + symbols(self.until or trees.TRUE)


def symbols(*nodes: ast.expr) -> list[str]:
    return [name for name in trees.names(*nodes) if ":" in name]


def owner(symbol: str) -> str:
    return symbol.partition(":")[0]


def stem(name: str) -> str:
    return name.rstrip("_0123456789")


def part_of(symbol: str) -> list[str]:
    """`["body"]`, `["body", ENVELOPE]`, `["header", NAME]`, `["request", LOCATION, NAME]`, `["status"]` and so on."""
    return symbol.split(":", 3 if ":request:" in symbol else 2)[1:]


def outline(scenario: Scenario, failing: bool) -> list[Move]:
    names = [step.name for step in scenario.steps]
    if not names or len(set(names)) < len(names) or not all(name.isidentifier() for name in names):
        raise Unsupported("it has no steps, or their names are not distinct words")
    resolver = _Resolver(scenario, failing)
    while True:  # a variable that one pass asks for changes what earlier references resolve to
        known = len(resolver.variables)
        moves = resolver.moves()
        if len(resolver.variables) == known:
            return _without_idle_reads(moves, scenario.title, failing)


class _Resolver:
    def __init__(self, scenario: Scenario, failing: bool) -> None:
        self.variables: set[str] = set()
        self._steps = scenario.steps
        claims = Claims(scenario, failing)
        self._pinned = claims.pinned
        self._claims = {step.name: claims.of(step) for step in scenario.steps}
        self._envelopes = _envelopes(scenario)
        self._sent: dict[str, dict[str, ast.expr]] = {}

    def moves(self) -> list[Move]:
        self._sent = {}
        return [self._move(step) for step in self._steps]

    def _move(self, step: Step) -> Move:
        move = Move(step, self._pinned.get(step.name))
        self._sent[step.name] = sent = self._request(step)

        def kept(symbol: str, value: ast.expr) -> ast.expr:
            if symbol not in self.variables:
                return value
            move.variables[symbol] = value
            return ast.Name(symbol)

        for location, value in sent.items():
            symbol = f"{step.name}:request:{location}"
            if location != "body" and (members := trees.entries(value)):
                value = trees.mapping((key, kept(f"{symbol}:{key}", child)) for key, child in members.items())
            move.sent[location] = kept(symbol, value)
        if step.creates and step.creates.undo:
            move.undo = self._request(step.creates.undo)
        if step.until and step.method in SAFE_METHODS:
            move.until = self._resolved(spelling.expression(step.until))
        move.claims = [
            Assertion(part, list(trees.conjuncts(self._resolved(trees.all_of(claim.guard)))), topic=claim.topic)
            for claim in self._claims[step.name]
            for part in trees.conjuncts(self._resolved(claim.expect))
        ]
        return move

    def _request(self, step: Step) -> dict[str, ast.expr]:
        return {location: self._resolved(spelling.value_tree(getattr(step, location))) for location in LOCATIONS}

    def _resolved(self, node: ast.expr, loops: frozenset[str] = frozenset()) -> ast.expr:
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            loops |= {loop.target.id for loop in node.generators if isinstance(loop.target, ast.Name)}
        root, keys = _chain(node)
        if not isinstance(root, ast.Name) or root.id in loops or trees.is_missing(root):
            return trees.fold(trees.with_children(node, lambda child: self._resolved(child, loops)))
        if root.id not in self._sent or not keys:
            raise Unsupported(f"`{root.id}` is not a part of an earlier step")
        name, (part, *rest) = root.id, keys
        if part == "request":
            return self._sent_value(name, rest)
        if part == "headers" and rest:
            return _members(ast.Name(f"{name}:header:{rest[0]}"), rest[1:])
        if part == "body" and name in self._envelopes:
            return _members(ast.Name(f"{name}:body:{rest[0]}"), rest[1:])
        return _members(ast.Name(f"{name}:{part}"), rest) if part in _PARTS else trees.MISSING

    def _sent_value(self, name: str, keys: list[Any]) -> ast.expr:
        if not keys:
            return trees.mapping((location, self._sent_value(name, [location])) for location in LOCATIONS)
        if keys[0] == "headers" and keys[1:]:
            spellings = {key.lower(): key for key in trees.entries(self._sent[name]["headers"]) or {}}
            keys = ["headers", spellings.get(str(keys[1]).lower(), keys[1]), *keys[2:]]
        value = _dig(trees.mapping(self._sent[name].items()), keys)
        if keys[0] != "body" and len(keys) == 1 and (members := trees.entries(value)) is not None:
            return trees.mapping((key, self._sent_value(name, [*keys, key])) for key in members)
        depth = 1 if keys[0] == "body" else 2
        symbol = ":".join([name, "request", *map(str, keys[:depth])])
        if "unique" in trees.calls(value) or (len(ast.unparse(value)) > _LONG and not symbols(value)):
            self.variables.add(symbol)
        if symbol not in self.variables or trees.is_missing(value):
            return value
        return _members(ast.Name(symbol), keys[depth:])


def _chain(node: ast.expr) -> tuple[ast.expr, list[Any]]:
    """`a["b"][0]` is `a` and `["b", 0]`."""
    keys: list[Any] = []
    while isinstance(node, ast.Subscript) and (key := trees.key_of(node)) is not None:
        node, keys = node.value, [key, *keys]
    return node, keys


def _members(node: ast.expr, keys: list[Any]) -> ast.expr:
    for key in keys:
        node = trees.member(node, key)
    return node


def _dig(node: ast.expr, keys: list[Any]) -> ast.expr:
    for key in keys:
        if (members := trees.entries(node)) is not None:
            node = members.get(key, trees.MISSING)
        elif isinstance(node, ast.List):
            node = node.elts[key] if isinstance(key, int) and -len(node.elts) <= key < len(node.elts) else trees.MISSING
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and isinstance(key, int):
            node = trees.member(node, key)
        elif isinstance(node, ast.Constant) or trees.is_missing(node):
            node = trees.MISSING
        else:
            node = trees.member(node, key)
    return node


def _chains(node: ast.AST) -> Iterator[tuple[str, list[Any]]]:
    root, keys = _chain(node) if isinstance(node, ast.expr) else (node, [])
    if isinstance(root, ast.Name):
        yield root.id, keys
    else:
        for child in ast.iter_child_nodes(root):
            yield from _chains(child)


def _envelopes(scenario: Scenario) -> set[str]:
    """The steps whose bodies are only ever read through one wrapper, such as `data`."""
    first_keys: dict[str, set[Any]] = {}
    undos = [step.creates.undo for step in scenario.steps if step.creates and step.creates.undo]
    for source in (source for step in [*scenario.steps, *undos] for source in step.expressions()):
        for name, keys in _chains(spelling.expression(source)):
            if keys[:1] == ["body"]:
                first_keys.setdefault(name, set()).add(keys[1] if len(keys) > 1 else None)
    return {name for name, keys in first_keys.items() if len(keys) == 1 and keys <= ENVELOPES}


def _without_idle_reads(moves: list[Move], title: str, failing: bool) -> list[Move]:
    """A whole list that only fed a control is not read. A single record is: that may fill a cache."""
    kept: list[Move] = []
    needed: set[str] = set()
    for move in reversed(moves):
        step = move.step
        idle = step.pages and step.status == 200 and not (step.checks or step.until or failing)
        if not idle or not kept or step.name in needed or step.is_named_in(title):
            kept.insert(0, move)
            needed |= {*map(owner, move.all_symbols()), *step.after}
    return kept
