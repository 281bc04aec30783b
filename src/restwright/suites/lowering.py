"""From the moves of a scenario to statements with named variables."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from restwright.scenario import Role, Step
from restwright.suites import spelling, trees, wire
from restwright.suites.claims import FIELD, LOOP_FROM, Assertion, merged
from restwright.suites.naming import Names
from restwright.suites.outline import Move, owner, part_of, stem, symbols
from restwright.suites.program import (
    RESPONSE,
    Afterwards,
    Assert,
    Assume,
    Create,
    Do,
    Each,
    Let,
    Paragraph,
    Request,
    Send,
    Statement,
    When,
    Written,
)

Bindings = Mapping[str, ast.expr]


def accessor(symbol: str, response: ast.expr) -> ast.expr:
    """The expression for what a symbol stands for, given its step's response."""
    part, *rest = part_of(symbol)
    if part == "header":
        return trees.call("$header", response, ast.Constant(rest[0]))
    return trees.member(trees.call(f"${part}", response), rest[0]) if rest else trees.call(f"${part}", response)


class Lowering:
    """The body of one test or fixture. `given` names the variables that fixtures provide, by symbol."""

    def __init__(
        self, names: Names, user: Callable[[Role], str], given: Mapping[str, str], failing: bool = False
    ) -> None:
        self.users: dict[str, None] = {}
        self.bindings: dict[str, ast.expr] = {symbol: ast.Name(name) for symbol, name in given.items()}
        self._names, self._user, self._failing = names, user, failing
        self._used: set[str] = set()

    def paragraphs(self, moves: list[Move], title: str = "", result: str = "") -> list[Paragraph]:
        """`result` is a symbol that is read after the last move."""
        self._used = {result}
        for move in moves:
            name, later = move.step.name, symbols(move.until or trees.TRUE)
            reads = symbols(*move.made_by[1]) if move.made_by else move.symbols()
            self._used |= {*reads, *(symbol for symbol in later if owner(symbol) != name)}
            if move.undo and move.status is None:
                self._used.add(f"{name}:ok")
            if move.undo and move.step.copies > 1:
                self._used.add(f"{name}:copies")
        paragraphs: list[Paragraph] = []
        is_open = False  # steps that only set something up share a paragraph
        for move in moves:
            about = bool(move.step.checks) or (move is moves[-1] and bool(title))
            statements = list(
                self._loop(move) if move.variants else self._statements(move, about and not self._failing)
            )
            if move is moves[-1] and title and move.claims:
                statements = _skipping_if_unchecked(statements)
            if is_open and not about:
                paragraphs[-1] += statements
            else:
                paragraphs.append(statements)
            is_open = not about
        return paragraphs

    def _loop(self, move: Move) -> Iterator[Statement]:
        body: ast.expr = ast.Name(variable := self._names.take("invalid"))
        if trees.entries(move.sent["body"]):
            yield (let := Let(self._names.take("valid"), self._bound(move.sent["body"])))
            body = trees.call("$overlaid", ast.Name(let.name), body)
        request = self._request(move.step, move.step.user, move.sent, {})
        request.body = body
        statements = [
            Send(request, move.status, True, label=variable),
            *(s for m in move.then for s in self._statements(m, True)),
        ]
        yield Each(variable, self._bound(ast.List(move.variants)), statements)

    def _statements(self, move: Move, about: bool) -> Iterator[Statement]:
        step, variables, name = move.step, {}, stem(move.step.name)
        own = sorted(s for s in self._used if owner(s) == step.name and part_of(s)[0] != "request")
        if move.made_by:
            factory, arguments = move.made_by
            self.users[factory.name] = None
            yield (create := Create(self._names.take(name) if own else "", factory, list(map(self._bound, arguments))))
            self.bindings |= {symbol: ast.Name(create.name) for symbol in own}
            return
        claims = merged(move.claims)
        yield from self._lookups([Assertion(value) for value in move.sent.values()] + claims, unless=step.name)
        for symbol, value in move.variables.items():
            _, location, *key = part_of(symbol)
            wishes = (
                [f"{name}_{key[0]}" if key[0] in ("id", "name") else key[0]] if key else ["sent", f"{name}_{location}"]
            )
            yield (let := Let(self._names.take(*wishes), self._bound(value)))
            variables[let.name], self.bindings[symbol] = let.value, Written(let.name)
        if step.pause:
            yield Do("pause", [ast.Constant(step.pause)])
        send = Send(self._request(step, step.user, move.sent, variables), move.status)
        if move.until:
            reads = symbols(move.until)
            current = {
                s: accessor(s, ast.Name("response")) for s in reads if owner(s) == step.name and s not in self.bindings
            }
            send.request.until = "response", self._bound(move.until, current)
        if len(own) == 1 and part_of(own[0])[0] in ("body", "items"):
            send.name, send.result = self._names.take(name), accessor(own[0], ast.Name(RESPONSE))
            self.bindings[own[0]] = ast.Name(send.name)
        else:
            send.name, send.tested = self._names.take(name) if own else "", about and not move.undo
            self.bindings |= {symbol: accessor(symbol, ast.Name(send.name)) for symbol in own}
        yield send
        if step.creates and step.creates.undo:
            yield self._removal(move, step.creates.undo)
        for helper, arguments in move.calls:
            yield Do(helper, [self._bound(argument) for argument in arguments])
        yield from self.assertions(claims)

    def assertions(self, claims: list[Assertion]) -> Iterator[Statement]:
        yield from self._lookups(claims)
        groups = groupby(claims, lambda claim: [claim.fields, *map(ast.dump, claim.guard)])
        yield from _joined([statement for _, group in groups for statement in self._claims(list(group))])

    def _removal(self, move: Move, undo: Step) -> Statement:
        step = move.step
        role = undo.user if step.user in ("first", "anonymous", "invalid") else step.user
        if step.copies == 1:
            removal = Afterwards(self._request(undo, role, move.undo, {}))
            return removal if move.status else When(self.bindings[f"{step.name}:ok"], [removal])
        copy = ast.Name(self._names.take("copy"))
        answered = [s for s in symbols(*move.undo.values()) if owner(s) == step.name and part_of(s)[0] != "request"]
        of_copy = {symbol: accessor(symbol, copy) for symbol in answered}
        sent = {place: self._bound(value, of_copy) for place, value in move.undo.items()}
        removal = Afterwards(self._request(undo, role, sent, {}))
        return Each(copy.id, self.bindings[f"{step.name}:copies"], [When(trees.call("$ok", copy), [removal])])

    def _request(self, step: Step, role: Role, sent: Bindings, variables: dict[str, ast.expr]) -> Request:
        user = self._user(role)
        self.users[user] = None
        return wire.request(step, user, {place: self._bound(value) for place, value in sent.items()}, variables)

    def _lookups(self, claims: list[Assertion], unless: str = "") -> Iterator[Let]:
        """A record that is looked up in a list more than once gets a variable, unless it needs that step."""
        counts: Counter[str] = Counter()
        for claim in claims:
            for node in (node for part in (claim.expect, *claim.guard) for node in ast.walk(part)):
                if not isinstance(node, ast.Call) or trees.called(node) != "find" or ast.dump(node) in self.bindings:
                    continue
                key, read = ast.dump(node), symbols(node)
                counts[key] += len(claim.fields) or 1
                if counts[key] > 1 and trees.names(node) == read and unless not in map(owner, read):
                    name = self._names.take("listed", *(f"listed_{stem(owner(symbol))}" for symbol in read[-1:]))
                    yield Let(name, self._bound(node))
                    self.bindings[key] = ast.Name(name)

    def _claims(self, claims: list[Assertion]) -> list[Statement]:
        """Claims with the same guard and fields."""
        names, guard, fields = self._names.inner(), claims[0].guard, claims[0].fields
        records = _compared_records(claims[0]) if len(claims) == 1 and FIELD not in trees.names(*guard) else []
        label = ast.Name(names.take("field")) if fields and not records else None
        loop = {FIELD: label} if label else {}
        body: list[Statement]
        if records:
            body = [Do("assert_kept", [*map(self._bound, records), ast.Constant(", ".join(fields))])]
        else:
            body = [s for claim in claims for s in _assertions(self._bound(claim.expect, loop, names), label)]
        if guard and body:
            condition = self._bound(trees.all_of(guard), loop, names)
            body = [Assume(condition), *body] if self._failing and not label else [When(condition, body)]
        return [Each(label.id, spelling.value_tree(fields), body)] if label else body

    def _bound(self, node: ast.expr, extra: Bindings | None = None, names: Names | None = None) -> ast.expr:
        """The expression over the test's variables. Loop variables get names that hide none of those."""
        extra, names = dict(extra or {}), names or self._names
        if isinstance(node, ast.Name):
            return extra.get(node.id) or self.bindings.get(node.id, node)
        if trees.called(node) == "find" and (known := self.bindings.get(ast.dump(node))):
            return known
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            names, loops = names.inner(), []
            for loop in node.generators:
                items, old = self._bound(loop.iter, extra, names), ast.unparse(loop.target)
                extra[old] = variable = ast.Name(names.take(old.rstrip("0123456789"), "item", "entry"))
                loops.append(ast.comprehension(variable, items, [self._bound(c, extra, names) for c in loop.ifs], 0))
            return type(node)(self._bound(node.elt, extra, names), loops)
        bound: ast.expr = trees.with_children(node, lambda child: self._bound(child, extra, names))
        return bound


def _compared_records(claim: Assertion) -> list[ast.expr]:
    """The two records of a claim that they agree in more fields than a loop reads well with."""
    if len(claim.fields) <= LOOP_FROM or not all(name.isidentifier() for name in claim.fields):
        return []
    match claim.expect:
        case ast.Compare(ast.Subscript(now, ast.Name()), [ast.Eq()], [ast.Subscript(before, ast.Name())]):
            return [now, before]
    return []


def _joined(statements: list[Statement]) -> list[Statement]:
    """Those under one condition, under one `if`."""
    joined: list[Statement] = []
    by_condition: dict[str, When] = {}
    for statement in statements:
        first = (
            by_condition.setdefault(ast.dump(statement.condition), statement) if isinstance(statement, When) else None
        )
        if first and isinstance(statement, When) and first is not statement:
            first.body += statement.body
        else:
            joined.append(statement)
    return joined


def _skipping_if_unchecked(statements: list[Statement]) -> list[Statement]:
    """A test whose last check cannot be made is skipped, after its other checks, and does not pass in silence."""
    guarded = [one for one in statements if isinstance(one, When) and not isinstance(one.body[0], Afterwards)]
    if not guarded:
        return statements
    last = guarded[-1]
    return [*(one for one in statements if one is not last), Assume(last.condition), *last.body]


def _assertions(claim: ast.expr, label: ast.expr | None) -> list[Statement]:
    """`all(...)` becomes a loop, so that a failure shows the item."""
    match claim:
        case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() | ast.ListComp() as each]):
            body = [s for part in trees.conjuncts(each.elt) for s in _assertions(part, label)]
            for loop in reversed(each.generators) if body else ():
                inner: list[Statement] = [When(trees.all_of(loop.ifs), body)] if loop.ifs else body
                body = [Each(ast.unparse(loop.target), loop.iter, inner)]
            return body
        case ast.Call(func=ast.Name(id="$has_fields")):
            return [Do("assert_fields", claim.args)]
    return [Assert(claim, label)]
