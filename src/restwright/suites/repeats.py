"""A row of refused requests that differ only in their bodies, as one loop."""

import ast
from dataclasses import replace

from restwright.suites import trees
from restwright.suites.claims import LOOP_FROM, Assertion
from restwright.suites.outline import Move, owner

_Round = list[Move]  # a refusal, and perhaps the read which shows that it changed nothing


def rolled(moves: list[Move]) -> list[Move]:
    result: list[Move] = []
    while moves:
        rounds = max((_rounds(moves, length) for length in (1, 2)), key=len)
        is_loop = len(rounds) >= LOOP_FROM
        result.append(_loop(rounds) if is_loop else moves[0])
        moves = moves[sum(map(len, rounds)) if is_loop else 1 :]
    return result


def _rounds(moves: list[Move], length: int) -> list[_Round]:
    rounds: list[_Round] = []
    for start in range(0, len(moves) - length + 1, length):
        current = moves[start : start + length]
        if not _is_round(current, moves) or (rounds and _shape(current) != _shape(rounds[0])):
            break
        rounds.append(current)
    return rounds


def _is_round(current: _Round, moves: list[Move]) -> bool:
    refusal, *reads = current
    names = {move.step.name for move in current}
    outside = (s for move in moves if move not in reads for s in move.all_symbols())
    return (
        (refusal.status or 0) >= 400
        and refusal.has_plain_json
        and trees.entries(refusal.sent["body"]) is not None
        and not refusal.claims
        and names.isdisjoint(map(owner, outside))
        and not any(move.variables or move.undo or move.until or move.calls or move.step.copies > 1 for move in current)
        and all(read.step.method == "GET" and refusal.step.name not in map(owner, read.symbols()) for read in reads)
        and all(_says_unchanged(claim) for read in reads for claim in read.claims)
    )


def _says_unchanged(claim: Assertion) -> bool:
    """Such a claim holds after every refusal, not only after the one that it was made for."""
    match claim.expect:
        case ast.Compare(left=ast.Subscript() as now, ops=[ast.Eq()], comparators=[ast.Subscript() as before]):
            return not claim.guard and trees.key_of(now) == trees.key_of(before)
    return False


def _shape(current: _Round) -> list[object]:
    return [
        (
            m.step.operation,
            m.step.user,
            m.step.media_type,
            m.status,
            [ast.dump(v) for k, v in m.sent.items() if k != "body"],
        )
        for m in current
    ]


def _loop(rounds: list[_Round]) -> Move:
    """The body is what the refusals have in common; each variant holds what is its own."""
    bodies = [trees.entries(refusal.sent["body"]) or {} for refusal, *_ in rounds]
    blamed = [{check.field.partition(".")[0] for check in refusal.step.checks} for refusal, *_ in rounds]
    common = {}
    for key in (key for key in bodies[0] if all(key in body for body in bodies)):
        innocent = [body[key] for body, fields in zip(bodies, blamed, strict=True) if key not in fields]
        if innocent:
            common[key] = innocent[0]

    def is_own(key: str, value: ast.expr, fields: set[str]) -> bool:
        if key in fields or key not in common:
            return True
        both_random = bool(fields - {""}) and trees.called(value) == trees.called(common[key]) == "unique"
        return not both_random and ast.dump(value) != ast.dump(common[key])

    variants = [
        trees.mapping((key, value) for key, value in body.items() if is_own(key, value, fields))
        for body, fields in zip(bodies, blamed, strict=True)
    ]
    first, *reads = rounds[0]
    claims = [
        _renamed(c, read.step.name, reads[0].step.name) for _, *rest in rounds for read in rest for c in read.claims
    ]
    return replace(
        first,
        sent=first.sent | {"body": trees.mapping(common.items())},
        variants=list({ast.dump(variant): variant for variant in variants}.values()),
        then=[replace(read, claims=claims) for read in reads],
    )


def _renamed(claim: Assertion, old: str, new: str) -> Assertion:
    return Assertion(trees.renamed(claim.expect, lambda s: new + s.removeprefix(old) if owner(s) == old else s))
