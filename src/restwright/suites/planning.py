"""Which tests a suite has, what they are called, and which file each is in."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from restwright.scenario import ExpressionError, Role, Scenario
from restwright.spec.model import VARIABLE
from restwright.suites import trees
from restwright.suites.claims import Assertion
from restwright.suites.factories import add_factories
from restwright.suites.fixtures import Fixtures
from restwright.suites.helpers import add_helpers
from restwright.suites.invariants import Invariants
from restwright.suites.logins import Logins
from restwright.suites.lowering import Lowering
from restwright.suites.naming import RESERVED, Names, behaviour, identifier
from restwright.suites.outline import Move, outline
from restwright.suites.program import Fixture, Module, Test
from restwright.suites.repeats import rolled
from restwright.suites.trees import Unsupported

_OPERATION = re.compile(r"\b[A-Z]+ /")
_PREFIX = re.compile(r"api|rest|v\d[\w.]*", re.I)


@dataclass
class Entry:
    scenario: Scenario
    known_bug: str = ""
    subject: str = ""  # tells apart findings that come from scenarios with one title
    response: str = ""  # the name of the schema that the last answer must fit

    @cached_property
    def moves(self) -> list[Move]:
        moves = outline(self.scenario, bool(self.known_bug))
        if self.response:
            body = ast.Name(f"{moves[-1].step.name}:body")
            violations = trees.call("$violations", body, ast.Constant(self.response))
            moves[-1].claims.append(Assertion(ast.Compare(violations, [ast.Eq()], [ast.List([])])))
        return moves

    def thinned(self, invariants: Invariants) -> "Entry":
        scenario = invariants.thinned(self.scenario)
        return self if scenario is self.scenario else replace(self, scenario=scenario)


@dataclass
class PlannedSuite:
    modules: list[Module]
    fixtures: list[Fixture]
    left_out: list[str]  # scenarios that cannot be written as tests, each with the reason


def plan(entries: Sequence[Entry], logins: Logins, compact: bool) -> PlannedSuite:
    reserved = [*RESERVED, *logins.variables]
    usable, left_out = _writable(entries, reserved, logins)
    if compact:
        invariants = Invariants()
        usable = [entry if entry.known_bug else entry.thinned(invariants) for entry in _compacted(usable)]
    factories = add_factories([entry.moves for entry in usable], Names(reserved), logins.variable)
    reserved += [factory.name for factory in factories]
    fixtures = Fixtures([entry.moves for entry in usable], reserved, logins.variable)
    by_resource: dict[str, list[Entry]] = defaultdict(list)
    for entry in usable:
        by_resource[_resource(entry.scenario)].append(entry)
    modules = [_module(name, members, fixtures, reserved, logins) for name, members in by_resource.items()]
    used = {fixture for module in modules for test in module.tests for fixture in test.fixtures}
    return PlannedSuite(modules, [*factories, *(fixture for fixture in fixtures.all if fixture in used)], left_out)


def _writable(entries: Sequence[Entry], reserved: list[str], logins: Logins) -> tuple[list[Entry], list[str]]:
    usable, left_out = [], []
    for entry in entries:
        try:
            Lowering(Names(reserved), logins.variable, {}).paragraphs(entry.moves)
            usable.append(entry)
        except (Unsupported, ExpressionError) as reason:
            left_out.append(f"{entry.scenario.title}: {getattr(reason, 'message', reason)}")
    return usable, left_out


def _module(name: str, entries: list[Entry], fixtures: Fixtures, reserved: list[str], logins: Logins) -> Module:
    names = Names([*reserved, *(fixture.name for fixture in fixtures.all)])
    passing = [entry.moves for entry in entries if not entry.known_bug]
    module = Module(name, helpers=add_helpers(passing, names, logins.variable))
    reserved = [*reserved, *(helper.name for helper in module.helpers)]
    for entry in entries:
        title = behaviour(entry.scenario.title)
        test_name = names.take(title, f"{title}_{entry.subject}")
        module.tests.append(_test(test_name, entry, fixtures, reserved, logins.variable))
    return module


def _test(name: str, entry: Entry, fixtures: Fixtures, reserved: list[str], user: Callable[[Role], str]) -> Test:
    used, given, moves = fixtures.split(entry.moves)
    lowering = Lowering(Names([*reserved, *(fixture.name for fixture in used)]), user, given, bool(entry.known_bug))
    body = lowering.paragraphs(rolled(moves), entry.scenario.title)
    uses = sorted(lowering.users, key=lambda name: name.startswith("create_"))  # clients first
    return Test(name, entry.scenario, uses, used, body, entry.known_bug)


def _compacted(entries: list[Entry]) -> list[Entry]:
    """Without scenarios that repeat another, stop short of their title, or only call what other tests call too."""

    def calls(entry: Entry) -> set[object]:
        return {
            (m.step.operation, m.step.user, m.status, m.step.media_type, *sorted(m.step.query)) for m in entry.moves
        }

    def is_plain(entry: Entry) -> bool:
        return (
            entry.scenario.title.endswith(" succeeds")
            and not entry.known_bug
            and not any(move.step.checks for move in entry.moves)
        )

    def stops_short(entry: Entry) -> bool:
        title, steps = entry.scenario.title, entry.scenario.steps
        return bool(_OPERATION.search(title)) and not any(step.checks or step.is_named_in(title) for step in steps)

    entries = [entry for entry in entries if not stops_short(entry)]
    distinct = list({repr((e.scenario.steps, e.known_bug, e.response)): e for e in reversed(entries)}.values())[::-1]
    made = set[object]().union(*(calls(entry) for entry in distinct if not entry.known_bug and not is_plain(entry)))
    return [entry for entry in distinct if not is_plain(entry) or not calls(entry) <= made]


def _resource(scenario: Scenario) -> str:
    """The kind of record that the scenario is about, going by the first operation that a check blames."""
    blamed = [check.operation or step.operation for step in scenario.steps for check in step.checks]
    named = [step.operation for step in scenario.steps if step.is_named_in(scenario.title)]
    operation = (named[-1:] or blamed[-1:] or [scenario.steps[-1].operation])[0]
    segments = [
        s for s in re.split("[?#]", operation.partition(" ")[2])[0].split("/") if s and not _PREFIX.fullmatch(s)
    ]
    fixed = [segment for segment in segments if not VARIABLE.search(segment)]
    collections = [s for s, after in pairwise(segments) if s in fixed and after not in fixed]
    created = {step.template.rstrip("/").rpartition("/")[2] for step in scenario.steps if step.creates}
    return identifier(next(iter([s for s in fixed[-1:] if s in created] or collections[-1:] or fixed[:1]), ""), "root")
