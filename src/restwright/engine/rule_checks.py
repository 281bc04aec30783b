"""The user's rules in a run: checking their names, playing their scenarios, and saying which were left undecided."""

from difflib import get_close_matches
from pathlib import Path

from restwright.config import Config
from restwright.discovery.refusals import error_text
from restwright.engine import rule_set_ups
from restwright.engine.rule_names import checked, misspelling
from restwright.engine.rule_steps import Sequence
from restwright.engine.session import Session
from restwright.errors import RestwrightError
from restwright.runner import Episode, Outcome
from restwright.scenario import Check, Verdict
from restwright.scenario.rules import Accepted, Invariant, Rules, load_rules
from restwright.scenario.sketch import ScenarioRule
from restwright.spec import Api

_NO_TURN = "the run ended before its turn"


def rules_for(api: Api, config: Config, rules: Rules | None = None) -> Rules:
    """The given rules, or else those of the config's file. A mistake in them ends the run before its first request."""
    if rules is None:
        is_named = config.rules and "rules" in config.model_fields_set
        if is_named and not Path(config.rules).is_file():
            raise RestwrightError(
                f"The rules file {config.rules} does not exist.", "Correct `rules` in the config, or create the file."
            )
        rules = load_rules(config.rules)
    for index, scenario in enumerate(rules.scenario):
        for number, sketch in enumerate(scenario.steps):
            with rules.pointing_at("scenario", index, "steps", number):
                scenario.steps[number] = checked(sketch, api, config)
    return rules


class RuleChecks:
    def __init__(self, session: Session) -> None:
        self._session, self._rules = session, session.rules
        self._misspellings: dict[str, str] = {}  # by the name of the invariant
        self._undecided = {f"“{scenario.name}”": _NO_TURN for scenario in self._rules.scenario}
        self._undecided |= {accepted.id: _NO_TURN for accepted in self._rules.accepted}
        session.runner.observers.append(self._watch_spelling)

    async def play(self) -> None:
        """After discovery, and before the probes, which then also test what a scenario unlocks."""
        await rule_set_ups.recall(self._session)
        for scenario in self._rules.scenario:
            self._undecided[f"“{scenario.name}”"] = await self._play_scenario(scenario)
        for accepted in self._rules.accepted:
            self._undecided[accepted.id] = await self._play_accepted(accepted)

    def unfinished(self) -> list[str]:
        """A phrase for each rule that gave no verdict."""
        silent = [rule for rule in self._rules.rule if rule.name not in self._session.decided_rules]
        reasons = {f"“{rule.name}”": self._why_silent(rule) for rule in silent} | self._undecided
        return [f"rule {name} ({reason})" for name, reason in reasons.items() if reason]

    async def _play_scenario(self, rule: ScenarioRule) -> str:
        """Why it gave no verdict; empty if it held or was broken."""
        session = self._session
        for sketch in rule.steps:
            if sketch.operation not in session.graph.operations:
                return f"{sketch.operation} is not among the operations under test"
        sequence = Sequence(session.client, session.runner.users.names)
        problem = await session.play(rule.name, _episode(rule, sequence, session.api), "rule")
        await rule_set_ups.learn_from(session, sequence.played, "user")
        return problem

    async def _play_accepted(self, accepted: Accepted) -> str:
        scenario = accepted.load()
        outcomes = await self._session.play_scenario(scenario, "rule")
        if len(outcomes) < len(scenario.steps) or any(outcome.blocked for outcome in outcomes):
            return "its scenario could not be set up"
        return ""

    def _why_silent(self, rule: Invariant) -> str:
        operations = list(self._session.api.operations)
        if not any(map(rule.applies_to, operations)):
            nearest = get_close_matches(rule.operation, operations, 1, 0)
            return f"no operation matches `{rule.operation}`" + "".join(f"; the nearest is `{n}`" for n in nearest)
        if spelling := self._misspellings.get(rule.name):
            return f"it never gave a verdict: {spelling}"
        return "it never gave a verdict"

    def _watch_spelling(self, outcome: Outcome) -> list[Check]:
        for rule in self._rules.rule:
            open_question = rule.name not in self._session.decided_rules and not self._misspellings.get(rule.name)
            if open_question and outcome.ok and rule.applies_to(outcome.step.operation):
                check = rule.check_for(outcome.step)
                both = f"({check.given or 'true'}) and ({check.expect})"
                self._misspellings[rule.name] = misspelling(both, outcome, self._session.api)
        return []


def _episode(rule: ScenarioRule, sequence: Sequence, api: Api) -> Episode[str]:
    held: list[str] = []  # every earlier step is a control, so that proof cannot cut one and change the claim
    for number, sketch in enumerate(rule.steps, 1):
        draft = yield from sequence.draft(sketch, must_succeed=not sketch.expect)
        if draft is None:
            return f"step {number}, {sketch.operation}, needs a record that could not be made"
        expect = sequence.on_tape(sketch.expect or "response.ok", draft.name, sketch.name)
        check = Check(
            "rule",
            expect,
            f"The rule “{rule.name}” is broken.",
            "accepted",
            given=" and ".join(held),
            operation=sketch.operation,
            cause=f"scenario\n{rule.name}",  # it is one finding, at whichever step it breaks
        )
        if sketch.expect:
            draft.step.checks.append(check)
        outcome = yield draft.step
        verdict = next((verdict for verdict in outcome.verdicts if verdict.check.cause == check.cause), None)
        if problem := _problem(outcome, verdict, api):
            outcome.verdicts = [other for other in outcome.verdicts if other is not verdict]
            return f"step {number}, {sketch.operation}, {problem}"
        if verdict and verdict.result == "failed":
            break
        yield from sequence.keep(sketch, draft, outcome)
        held.append(f"({expect})")
    return ""


def _problem(outcome: Outcome, verdict: Verdict | None, api: Api) -> str:
    if outcome.blocked:
        return f"was not sent: {outcome.blocked}"
    if verdict is None:
        return "" if outcome.ok else f"is set-up, and {error_text(outcome)}"
    if outcome.ok and (spelling := misspelling(verdict.check.expect, outcome, api)):
        return f"gave no verdict: {spelling}"
    if verdict.result == "inconclusive":
        return f"answered {outcome.status} and gave no verdict: {verdict.actual}"
    return ""
