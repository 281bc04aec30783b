"""From sequences to scenarios, without the checks that an earlier scenario already makes."""

import re
from dataclasses import replace
from itertools import takewhile

from restwright.baseline import places
from restwright.baseline.export.answers import AnswerChecks, History
from restwright.baseline.export.lists import habits_of, reading_all
from restwright.baseline.export.titles import title_of
from restwright.baseline.model import ANY_KIND, Baseline, Recorded, Sequence
from restwright.discovery import Graph
from restwright.readers.generated import names_an_id
from restwright.scenario import MISSING, Check, Creation, Scenario, Step, at, ref
from restwright.scenario.model import LOCATIONS

_RANDOM_WORD = re.compile(r"(?<=unique\(')[a-z]+")
_ECHO = re.compile(r"(\S+) == (\w+\.request\.body\S*)")
_SENT = re.compile(r"""\b\w+\.request\.body(?:\.\w+|\[(?:\d+|'[^']*')])+""")


def scenarios_of(baseline: Baseline, *, seed_data: bool = True) -> list[Scenario]:
    """Each step insists on its status, and checks what was steady in its answer.

    Without `seed_data`, nothing rests on records that the test did not create.
    """
    exporter = _Exporter(baseline, seed_data)
    sequences = (_exportable(sequence, seed_data) for sequence in baseline.sequences)
    return [exporter.scenario(sequence) for sequence in sequences if sequence]


def _exportable(sequence: Sequence, seed_data: bool) -> Sequence:
    """It ends before a request that is sent several times at once, or that needs seed data where there is none."""

    def is_usable(recorded: Recorded) -> bool:
        return recorded.step.copies == 1 and (seed_data or not (recorded.borrows or recorded.consults))

    return list(takewhile(is_usable, sequence))


def _has_a_moving_figure(recorded: Recorded) -> bool:
    """A read that counts other records is no seed data, even where one of its figures happened to stand still."""
    if recorded.step.path or recorded.step.query or any(one.kind == "list" for one in recorded.answer.values()):
        return False
    figures = [
        expected
        for place, expected in recorded.answer.items()
        if expected.existing and expected.kind in ("number", ANY_KIND) and not names_an_id(places.field_name(place))
    ]
    return any(figure.value is MISSING for figure in figures)


class _Exporter:
    def __init__(self, baseline: Baseline, seed_data: bool) -> None:
        self._baseline = baseline
        self._seed_data = seed_data
        self._graph = Graph(baseline.api.operations.values())
        self._habits = habits_of(baseline)
        self._summaries = {one.step.operation for one in baseline.steps if _has_a_moving_figure(one)}
        self._situations: dict[object, int] = {}
        self._titles: set[str] = set()
        self._checked: set[object] = set()

    def scenario(self, sequence: Sequence) -> Scenario:
        history = History()
        situations: dict[str, int] = {}
        echoes: dict[str, str] = {}
        steps: list[Step] = []
        is_new = set()
        for original in sequence:
            is_seed = self._has_seed_data(original, history)
            recorded = original if is_seed else reading_all(original, self._habits)
            step = recorded.step
            known = len(self._situations)
            situations[step.name] = self._situation(recorded, history, situations)
            history.steps.append(recorded)
            checks = self._checks(recorded, history, echoes, is_seed)
            if len(self._situations) > known:
                is_new.add(step.name)
            elif step.creates:  # the same request in the same situation: here it only sets the scene
                checks = []
            effect = self._graph.effect(self._baseline.api.operations[step.operation])
            status = int(str(recorded.status).partition(",")[0])
            steps += self._with_setting_restored(replace(step, effect=effect, status=status, checks=checks), steps)
        title = title_of(sequence, is_new, self._titles)
        self._titles.add(title)
        return Scenario(title, steps)

    def _situation(self, recorded: Recorded, history: History, earlier: dict[str, int]) -> int:
        """A number that is the same for the same request after the same changes to the same kind of records."""
        step = recorded.step
        needs = step.needs()
        changes = [
            earlier[other.step.name]
            for other in history.steps
            if other.succeeded and other.step.method != "GET" and other.step.needs() & needs
        ]
        general = step.renamed({name: f"step_{earlier[name]}" for name in needs if name in earlier})
        inputs = _RANDOM_WORD.sub("", repr([getattr(general, location) for location in LOCATIONS]))
        situation = (step.operation, step.user, recorded.status, inputs, *changes)
        return self._situations.setdefault(situation, len(self._situations))

    def _checks(self, recorded: Recorded, history: History, echoes: dict[str, str], is_seed: bool) -> list[Check]:
        step, status = recorded.step, recorded.status
        if isinstance(status, int) and status >= 500:
            return []
        checks = []
        if step.success and recorded.succeeded and not step.creates:
            checks.append(_status_check(f"{step.name}.ok"))
        elif not recorded.succeeded:
            checks.append(
                _status_check(f"{step.name}.{f'status == {status}' if isinstance(status, int) else 'refused'}")
            )
        if recorded.succeeded:
            found = AnswerChecks(recorded, history, self._habits, is_seed).all()
            checks += [_through_echoes(check, step, echoes) for check in found if self._is_worth_it(check, step)]
        return checks

    def _has_seed_data(self, recorded: Recorded, history: History) -> bool:
        step, surroundings = recorded.step, self._baseline.surroundings
        if not self._seed_data or step.operation in surroundings.unsettled or step.operation in self._summaries:
            return False
        names_existing = recorded.borrows and step.method == "GET" and step.template.endswith("}")
        has_written = any(one.step.method != "GET" and one.step.creates for one in history.steps)
        return names_existing or (step.operation in surroundings.catalogues and not (has_written and not step.path))

    def _is_worth_it(self, check: Check, step: Step) -> bool:
        """That a field is there, whatever its value, is checked once for each operation."""
        if check.name != "dropped-field":
            return True
        key = (step.operation, re.sub(r"\[.*?]", "[]", check.field))
        is_new = key not in self._checked
        self._checked.add(key)
        return is_new

    def _with_setting_restored(self, step: Step, earlier: list[Step]) -> list[Step]:
        """A write to a setting, after a read of it. The test puts back what it read, as the recording did."""
        read = f"GET {step.template}"
        is_setting = step.method in ("PUT", "PATCH") and not step.path and isinstance(step.body, dict)
        is_covered = any(one.creates and (one.operation, one.user) == (step.operation, step.user) for one in earlier)
        if not is_setting or is_covered or not 200 <= (step.status or 0) < 300:
            return [step]
        shown = next((one.answer for one in self._baseline.steps if one.step.operation == read and one.succeeded), {})
        inputs = {
            field.name for field in self._graph.fields(self._baseline.api.operations[step.operation]) if field.in_body
        }
        before = Step(f"{step.name}_before", read, step.user, status=200, effect=replace(step.effect, kind="read"))
        body = {}
        for place in sorted(shown, key=lambda place: -place.count("/")):
            keys = place.split("/")
            if keys[0] == "body" and keys[-1] in inputs and "/[" not in place:
                body[keys[-1]] = ref(at(f"{before.name}.body", keys[1:]))
        if not body:
            return [step]
        undo = Step("undo", step.operation, step.user, body=body, media_type=step.media_type, styles=step.styles)
        return [before, replace(step, creates=Creation("setting", undo=undo))]


def _status_check(claim: str) -> Check:
    return Check("changed-status", claim, "The status has changed.", "consistency")


def _through_echoes(check: Check, step: Step, echoes: dict[str, str]) -> Check:
    """Once a creation is seen to echo a value, later checks name the record, so the test need not keep the request."""
    echo = _ECHO.fullmatch(check.expect)
    if step.creates and echo and echo[2].startswith(f"{step.name}."):
        echoes.setdefault(echo[2], echo[1])
        return check

    def answered(sent: re.Match[str]) -> str:
        return sent[0] if sent[0].startswith(f"{step.name}.") else echoes.get(sent[0], sent[0])

    return replace(check, expect=_SENT.sub(answered, check.expect))
