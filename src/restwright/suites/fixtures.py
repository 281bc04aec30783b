"""The creations that tests start with, as fixtures that they share."""

import ast
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from restwright.scenario import Role
from restwright.suites import trees
from restwright.suites.lowering import Lowering
from restwright.suites.naming import Names
from restwright.suites.outline import Move, owner, part_of, symbols
from restwright.suites.program import Fixture

_Key = tuple[str, int]  # what is created, and how many alike came before it in the same test


@dataclass
class _Candidate:
    move: Move
    result: str  # the one symbol through which the rest of the test knows the record; empty if there is none
    needs: dict[str, _Key]  # by symbol, or by name for a step that only has to come first
    key: _Key


def _candidates(moves: list[Move]) -> list[_Candidate]:
    found: dict[str, _Candidate] = {}
    seen: Counter[str] = Counter()
    for move in moves[:-1]:
        step = move.step
        others = [
            s for other in moves if other is not move for s in other.symbols() + symbols(other.until or trees.TRUE)
        ]
        results = {s for s in others if owner(s) == step.name} or {s for s in move.symbols() if owner(s) == step.name}
        if not step.creates or move.claims or step.checks or len(results) > 1 or not 200 <= (move.status or 0) < 300:
            break
        result = next(iter(results), "")
        needs = {s: found[owner(s)].key for s in [*move.symbols(), *step.after] if owner(s) in found}

        def anonymous(node: ast.expr, needs: dict[str, _Key] = needs) -> ast.expr:
            is_symbol = isinstance(node, ast.Name) and ":" in node.id
            return (
                ast.Name(repr(needs.get(node.id, part_of(node.id))))
                if is_symbol and isinstance(node, ast.Name)
                else node
            )

        values = [*move.sent.values(), *move.variables.values(), *move.undo.values(), ast.Name(result)]
        shape = [step.operation, step.user, step.media_type, move.status, sorted(set(needs.values()))]
        signature = repr(shape) + ast.dump(trees.rewrite(ast.List(values), anonymous))
        found[step.name] = _Candidate(move, result, needs, (signature, seen[signature]))
        seen[signature] += 1
    return list(found.values())


class Fixtures:
    """A creation becomes a fixture if several tests share it, or if it is the only one of its kind."""

    def __init__(self, tests: list[list[Move]], reserved: list[str], user: Callable[[Role], str]) -> None:
        self._reserved, self._names, self._user = reserved, Names(reserved), user
        self._made: dict[_Key, Fixture] = {}
        self._sizes: dict[str, int] = {}
        candidates = [candidate for moves in tests for candidate in _candidates(moves)]
        uses, examples = Counter(c.key for c in candidates), {c.key: c for c in reversed(candidates)}
        for key, count in uses.most_common():  # what a creation needs is at least as common, and was met first
            candidate = examples[key]
            if all(need in self._made for need in candidate.needs.values()) and (name := self._name(candidate, count)):
                self._made[key] = self._fixture(name, candidate)

    @property
    def all(self) -> list[Fixture]:
        """Each comes after those that it needs."""
        return list(self._made.values())

    def split(self, moves: list[Move]) -> tuple[list[Fixture], dict[str, str], list[Move]]:
        """A test's fixtures, their names by symbol, and the moves that are left for the test itself."""
        taken = []
        for candidate in _candidates(moves):
            if candidate.key not in self._made:
                break
            taken.append((candidate.result, self._made[candidate.key]))
        return [fixture for _, fixture in taken], {symbol: f.name for symbol, f in taken if symbol}, moves[len(taken) :]

    def _name(self, candidate: _Candidate, uses: int) -> str:
        move = candidate.move
        stem = move.step.name.rstrip("_0123456789")
        if candidate.result and (part := part_of(candidate.result))[0] != "body":
            stem = f"{stem}_{part[-1].removeprefix(stem).strip('_')}"
        if move.step.user != "first":
            stem = f"{self._user(move.step.user)}_{stem}"
        size = sum(1 for value in (*move.sent.values(), *move.variables.values()) for _ in ast.walk(value))
        if stem not in self._sizes:
            self._sizes[stem] = size
            return self._names.take(stem, f"a_{stem}")
        if candidate.key[1]:
            first = self._made.get((candidate.key[0], 0))
            return self._names.take(f"other_{first.name}", f"third_{first.name}") if first else ""
        adjective = "full" if size > self._sizes[stem] else "plain" if size < self._sizes[stem] else "another"
        return self._names.take(f"{adjective}_{stem}") if uses > 1 and f"{adjective}_{stem}" not in self._names else ""

    def _fixture(self, name: str, candidate: _Candidate) -> Fixture:
        needs = {symbol: self._made[key] for symbol, key in candidate.needs.items()}
        taken = Names([*self._reserved, *(fixture.name for fixture in needs.values())])
        lowering = Lowering(taken, self._user, {symbol: fixture.name for symbol, fixture in needs.items()})
        [body] = lowering.paragraphs([candidate.move], result=candidate.result)
        result = lowering.bindings.get(candidate.result)
        return Fixture(name, list(lowering.users), list(dict.fromkeys(needs.values())), body, result)
