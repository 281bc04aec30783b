"""What a test asserts about each step: its checks, less what the test has already established."""

import ast
from dataclasses import dataclass, field

from restwright.scenario import Scenario, Step, at
from restwright.suites import spelling, trees

STATUS_PARTS = ("status", "ok", "refused")
FIELD = "$field"  # the variable of a claim that is made about several fields
LOOP_FROM = 3  # statements that are alike
_SMALL_PAGE = 20


@dataclass
class Assertion:
    expect: ast.expr
    guard: list[ast.expr] = field(default_factory=list)  # it is made only where all of these hold
    fields: list[str] = field(default_factory=list)  # it is made for each of these, as FIELD
    topic: str = ""  # what its check is about, in a few words


def reads_whole_list(step: Step) -> bool:
    """Small pages are there to test paging. With large ones the step wants every record, however many there are."""
    return bool(step.pages and step.pages.kind != "none" and not 0 < step.pages.size < _SMALL_PAGE)


def _status_step(node: ast.AST) -> str:
    """The step, if the node is `step.status`, `step.ok` or `step.refused`."""
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) and trees.key_of(node) in STATUS_PARTS:
        return node.value.id
    return ""


def pinned_statuses(scenario: Scenario, failing: bool) -> dict[str, int]:
    """The statuses that the test insists on.

    A finding was recorded on a faulty service, so only its creations and what its control demands are kept.
    """
    seen = {step.name: step.status for step in scenario.steps if step.status and step.status < 500}
    if not failing:
        return seen
    wanted = {step.name for step in scenario.steps[:-1] if step.creates and 200 <= (step.status or 0) < 300}
    for check in scenario.steps[-1].checks:
        for part in trees.conjuncts(spelling.expression(check.given or "true")):
            is_equality = isinstance(part, ast.Compare) and isinstance(part.ops[0], ast.Eq)
            wanted.add(_status_step(part.left if is_equality and isinstance(part, ast.Compare) else part))
        wanted -= set(map(_status_step, ast.walk(spelling.expression(check.expect))))
    return {name: status for name, status in seen.items() if name in wanted}


class Claims:
    def __init__(self, scenario: Scenario, failing: bool) -> None:
        self.pinned = pinned_statuses(scenario, failing)
        self._steps = {step.name: step for step in scenario.steps}
        self._failing = failing

    def of(self, step: Step) -> list[Assertion]:
        claims = []
        for check in step.checks if not self._failing or self._is_last(step) else ():
            control = trees.conjuncts(self._simplified(check.given or "true"))
            parts = list(trees.conjuncts(self._simplified(check.expect)))
            met = [] if self._failing else parts
            needed = [part for part in control if not _is_implied(part, met)]
            guard = [part for part in needed if step.status is None or self._may_vary(part)]
            # The clients raise NoAnswer for a request that gets none, which is what status 0 stands for.
            answered = [part for part in parts if not _is_status_test(part, ast.NotEq, 0)]
            claims += [Assertion(part, guard, topic=check.field or check.name) for part in answered or parts]
        if step.success and step.name in self.pinned and not step.checks and (step.creates or self._is_last(step)):
            claims += map(Assertion, trees.conjuncts(self._simplified(f"{step.name}.ok")))
        return [claim for claim in claims if not _has_a_body(claim.expect)] or claims

    def _is_last(self, step: Step) -> bool:
        return step.name == next(reversed(self._steps))

    def _simplified(self, source: str) -> ast.expr:
        def settle(node: ast.expr) -> ast.expr:
            name = _status_step(node)
            if name not in self.pinned:
                return trees.fold(node)
            status = self.pinned[name]
            is_ok = 200 <= status < 300 or (status == 303 and bool(self._steps[name].creates))
            facts = {"status": status, "ok": is_ok, "refused": status >= 400 and status not in (408, 429)}
            return ast.Constant(facts[trees.key_of(node)])

        tree = spelling.expression(source)
        if not any(part in source for part in STATUS_PARTS):
            return tree
        return trees.rewrite(trees.rewrite(tree, self._with_mark), settle)

    def _with_mark(self, node: ast.expr) -> ast.expr:
        """`ok` and `refused`, for a service that refuses inside a 2xx."""
        step = self._steps.get(_status_step(node))
        if step is None or step.success is None or trees.key_of(node) == "status":
            return node
        mark = at(f"{step.name}.body", step.success.place)
        accepting = f"[{step.success.value!r}, missing]"
        if trees.key_of(node) == "ok":
            return spelling.expression(f"{step.name}.ok and {mark} in {accepting}")
        return spelling.expression(f"{step.name}.refused or ({step.name}.ok and {mark} not in {accepting})")

    def _may_vary(self, node: ast.expr) -> bool:
        """Whether a control that held when it was recorded could fail on a correct service.

        What the test's own records look like repeats itself. What else is in a list does not.
        """
        if _has_a_body(node):
            return False
        if steps := set(map(_status_step, ast.walk(node))) - {""}:
            only_statuses = len(trees.names(node)) == sum(bool(_status_step(part)) for part in ast.walk(node))
            if only_statuses:
                return steps.isdisjoint(self.pinned) and not _is_status_test(node, ast.Lt, 500)
        sure = {
            id(part.args[0])
            for part in ast.walk(node)
            if isinstance(part, ast.Call) and trees.called(part) == "find" and part.args
        }
        for part in ast.walk(node):
            if isinstance(part, ast.Subscript) and isinstance(part.value, ast.Name) and part.value.id in self._steps:
                step, key = self._steps[part.value.id], trees.key_of(part)
                is_list = step.method == "GET" and not step.template.rstrip("/").endswith("}")
                if (key == "complete" or id(part) in sure) and reads_whole_list(step):
                    continue
                if key in ("items", "complete", "sizes") or (is_list and key in ("body", "headers")):
                    return True
        return False


def _has_a_body(node: ast.expr) -> bool:
    match node:
        case ast.Compare(left=ast.Subscript(value=ast.Name()) as left, ops=[ast.NotEq()], comparators=[right]):
            return trees.key_of(left) == "body" and trees.is_missing(right)
    return False


def _is_implied(control: ast.expr, claims: list[ast.expr]) -> bool:
    """A control that names its own claim tells a fault from a design. A service that met the claim has neither."""
    dumps = list(map(ast.dump, claims))
    match control:
        case ast.BoolOp(op=ast.Or(), values=[first, ast.Compare(left=ast.Call(func=ast.Name(id="changed")))]):
            return ast.dump(first) in dumps
        case ast.BoolOp(op=ast.Or(), values=[*_, ast.UnaryOp(op=ast.Not(), operand=denied)]):
            return [ast.dump(denied)] == dumps
    return False


def _is_status_test(node: ast.expr, operator: type, status: int) -> bool:
    match node:
        case ast.Compare(left=left, ops=[op], comparators=[ast.Constant(value=value)]):
            return bool(_status_step(left)) and isinstance(op, operator) and value == status
    return False


def merged(claims: list[Assertion]) -> list[Assertion]:
    """Without repetitions, without guards that were just asserted, and with one claim for several fields."""
    groups: dict[str, tuple[Assertion, dict[str, Assertion]]] = {}
    asserted: list[tuple[str, set[str]]] = []  # each with its guard
    for original in claims:
        given = set(map(ast.dump, original.guard))
        known = {fact for fact, guard in asserted if guard <= given - {fact}}
        claim = Assertion(original.expect, [part for part in original.guard if ast.dump(part) not in known])
        asserted.append((ast.dump(claim.expect), set(map(ast.dump, claim.guard))))
        name = _subject(claim.expect)
        general = Assertion(_with_field(claim.expect, name), [_with_field(part, name) for part in claim.guard])
        shape = ast.dump(ast.List([general.expect, *general.guard]))
        groups.setdefault(shape, (general, {}))[1].setdefault(name, claim)
    result: list[Assertion] = []
    for general, members in groups.values():
        general.fields = list(members)
        result += [general] if len(members) >= LOOP_FROM else members.values()
    return _by_record(result)


def _by_record(claims: list[Assertion]) -> list[Assertion]:
    """The values of several fields of one record, as one claim."""
    groups: dict[object, list[Assertion]] = {}
    for claim in claims:
        found = _field_value(claim)
        key = (ast.dump(found[0]), *map(ast.dump, claim.guard)) if found else id(claim)
        groups.setdefault(key, []).append(claim)
    result = []
    for group in groups.values():
        found_values = [found for found in map(_field_value, group) if found]
        values = {name: value for _, name, value in found_values}
        if len(group) == len(values) >= LOOP_FROM:
            all_fields = trees.call("$has_fields", found_values[0][0], trees.mapping(values.items()))
            result.append(Assertion(all_fields, group[0].guard))
        else:
            result += group
    return result


def _field_value(claim: Assertion) -> tuple[ast.expr, str, ast.expr] | None:
    """The parts of `record["name"] == value`."""
    match claim.expect:
        case ast.Compare(ast.Subscript(record, ast.Constant(str() as name)), [ast.Eq()], [value]):
            return None if claim.fields or trees.kind(value) == "date" else (record, name, value)
    return None


def _subject(node: ast.expr) -> str:
    """The field that a comparison is about."""
    match node:
        case ast.Compare(left=left) | ast.Call(args=[left, *_]):
            node = left
    return key if isinstance(key := trees.key_of(node), str) else ""


def _with_field(node: ast.expr, name: str) -> ast.expr:
    """Only the outermost keys are replaced: in `find(items, "id", pet["id"])["id"]`, the last."""
    if isinstance(node, ast.Subscript):
        return ast.Subscript(node.value, ast.Name(FIELD)) if name and trees.key_of(node) == name else node
    changed: ast.expr = trees.with_children(node, lambda child: _with_field(child, name))
    return changed
