"""An invariant that a module asserts again and again, as one function: `check_total(order)`."""

import ast
from collections import defaultdict
from collections.abc import Callable

from restwright.scenario import Role
from restwright.suites import trees
from restwright.suites.claims import Assertion
from restwright.suites.lowering import Lowering
from restwright.suites.naming import Names
from restwright.suites.outline import Move, owner, part_of, symbols
from restwright.suites.program import Helper

_FROM = 3  # uses
_SUBJECT = "subject:body"


def add_helpers(tests: list[list[Move]], names: Names, user: Callable[[Role], str]) -> list[Helper]:
    """Replaces the claims of these moves that a helper makes by calls of it."""
    alike: dict[str, list[tuple[Move, Assertion]]] = defaultdict(list)
    for move in (move for moves in tests for move in moves):
        for claim in move.claims:
            if _is_invariant(claim, move):
                general = _general(claim)
                alike[ast.dump(ast.List([general.expect, *general.guard]))].append((move, claim))
    helpers = []
    for uses in (uses for uses in alike.values() if len(uses) >= _FROM):
        helper = _helper(_general(uses[0][1]), names, user)
        helpers.append(helper)
        for move, claim in uses:
            move.claims = [other for other in move.claims if other is not claim]
            move.calls.append((helper.name, [ast.Name(symbols(claim.expect)[0])]))
    return helpers


def _is_invariant(claim: Assertion, move: Move) -> bool:
    """It computes something from several parts of the step's answer, and reads nothing else."""
    read = symbols(claim.expect, *claim.guard)
    if len(set(read)) != 1 or not symbols(claim.expect):
        return False
    is_answer = owner(read[0]) == move.step.name and part_of(read[0])[0] in ("body", "items")
    has_loop = any(isinstance(node, ast.comprehension) for node in ast.walk(claim.expect))
    return is_answer and (has_loop or len(symbols(claim.expect)) > 1) and "find" not in trees.calls(claim.expect)


def _general(claim: Assertion) -> Assertion:
    def general(node: ast.expr) -> ast.expr:
        return trees.renamed(node, lambda name: _SUBJECT if ":" in name else name)

    return Assertion(general(claim.expect), [general(part) for part in claim.guard], topic=claim.topic)


def _helper(claim: Assertion, names: Names, user: Callable[[Role], str]) -> Helper:
    is_about_items = trees.called(claim.expect) == "all"
    name = names.take(f"check_{'every_' if is_about_items else ''}{claim.topic or 'answer'}")
    inner = names.inner()
    parameter = inner.take("answer")
    lowering = Lowering(inner, user, {_SUBJECT: parameter})
    return Helper(name, [parameter], list(lowering.assertions([claim])))
