"""The creations that tests start with, as fixtures that they share."""

import ast
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from restwright.scenario import Role
from restwright.suites import trees
from restwright.suites.lowering import Lowering
from restwright.suites.naming import Names
from restwright.suites.outline import Move, owner, part_of, stem
from restwright.suites.program import Fixture

_Key = tuple[str, int]  # what is created, and how many alike came before it in the same test


@dataclass
class _Candidate:
    move: Move
    result: str  # the one symbol through which the rest of the test knows the record; empty if there is none
    needs: dict[str, _Key]  # by symbol, or by name for a step that only has to come first
    key: _Key


def _without_names(node: ast.expr, needs: dict[str, _Key]) -> str:
    return ast.dump(trees.renamed(node, lambda symbol: repr(needs.get(symbol, part_of(symbol)))))


def _candidates(moves: list[Move]) -> list[_Candidate]:
    found: dict[str, _Candidate] = {}
    seen: Counter[str] = Counter()
    for move in moves[:-1]:
        step = move.step
        if (result := move.only_result(moves)) is None or part_of(result) == ["request", "body"]:
            break
        needs = {s: found[owner(s)].key for s in [*move.symbols(), *step.after] if owner(s) in found}

        values = [*move.sent.values(), *move.variables.values(), *move.undo.values(), ast.Name(result)]
        shape = [step.operation, step.user, step.media_type, move.status, sorted(set(needs.values()))]
        signature = repr(shape) + _without_names(ast.List(values), needs)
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
        name = stem(move.step.name)
        if candidate.result and (part := part_of(candidate.result))[0] != "body":
            name = f"{name}_{part[-1].removeprefix(name).strip('_')}"
        if move.step.user != "first":
            name = f"{self._user(move.step.user)}_{name}"
        size = len(trees.entries(move.variables.get(f"{move.step.name}:request:body", move.sent["body"])) or ())
        if name not in self._sizes:
            self._sizes[name] = size
            return self._names.take(name, f"a_{name}")
        if candidate.key[1]:
            first = self._made.get((candidate.key[0], 0))
            return self._names.take(f"other_{first.name}", f"third_{first.name}") if first else ""
        is_full = uses > 1 and size > self._sizes[name] and f"full_{name}" not in self._names
        return self._names.take(f"full_{name}") if is_full else ""

    def _fixture(self, name: str, candidate: _Candidate) -> Fixture:
        needs = {symbol: self._made[key] for symbol, key in candidate.needs.items()}
        taken = Names([*self._reserved, *(fixture.name for fixture in needs.values())])
        lowering = Lowering(taken, self._user, {symbol: fixture.name for symbol, fixture in needs.items()})
        [body] = lowering.paragraphs([candidate.move], result=candidate.result)
        result = lowering.bindings.get(candidate.result)
        return Fixture(name, list(lowering.users), list(dict.fromkeys(needs.values())), body, result)
