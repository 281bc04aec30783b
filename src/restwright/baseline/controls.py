"""Telling an outage or a lost login from a change. They make answers differ, but say nothing of the version."""

from collections import Counter, defaultdict

from restwright.baseline import surroundings
from restwright.baseline.model import Baseline, Recorded
from restwright.baseline.observation import Observation
from restwright.baseline.playing import Player, cues_of
from restwright.runner import Stop

_CONTROLS = 5
_OF_A_GATEWAY = (429, 502, 503, 504)
_OF_A_HANDLER = (400, 409, 415, 422)  # the request was read, so the service is there


class Controls:
    def __init__(self, baseline: Baseline, player: Player) -> None:
        self._player = player
        self._around = baseline.surroundings
        shapes = {name: self._around.digests.get(name, {}).get(surroundings.SHAPE) for name in self._around.queries}
        self._shapes = {name: shape for name, shape in shapes.items() if shape != surroundings.NOT_FOUND}
        openings = {
            sequence[0].step.operation: sequence[0]
            for sequence in reversed(baseline.sequences)
            if sequence[0].succeeded
            and not sequence[0].borrows
            and sequence[0].step.operation not in self._around.queries
        }
        self._openings = list(openings.values())[: max(_CONTROLS - len(self._shapes), 0)]
        self._worked: dict[str, set[str]] = defaultdict(set)  # by user, the operations that succeed as they did
        self._denied: dict[str, dict[str, int]] = defaultdict(dict)  # by user, the operations that no longer let it in

    async def require_service(self, seen: surroundings.Look | None = None) -> None:
        """Raise `Stop` if most of the plainest requests of the baseline no longer reach the service."""
        if seen is None:
            queries = {name: self._around.queries[name] for name in list(self._shapes)[:_CONTROLS]}
            seen = await surroundings.look(self._player.session, queries)
        answers: list[tuple[Observation, str | None]] = [
            (seen[name], shape) for name, shape in self._shapes.items() if name in seen
        ]
        for opening in self._openings:
            [observation] = await self._player.play(cues_of([opening]))
            body = opening.answer.get("body")
            answers.append((observation, body.kind if body else None))
        answers = [(observation, shape) for observation, shape in answers if not observation.outcome.blocked]
        failed = [observation.outcome for observation, shape in answers if _is_unserved(observation, shape)]
        if 2 * len(failed) > len(answers):
            [(status, _)] = Counter(outcome.status for outcome in failed).most_common(1)
            said = f"{status} without its usual body" if 200 <= status < 300 else status or "nothing"
            cause = f"{failed[0].step.operation} and most other plain requests now answer {said}."
            raise Stop("login_lost" if status in (401, 403) else "service_lost", cause)

    def note(self, recorded: Recorded, observation: Observation) -> None:
        outcome, user = observation.outcome, recorded.step.user
        if outcome.status == recorded.status:
            if outcome.ok:
                self._worked[user].add(recorded.step.operation)
        elif outcome.status in _OF_A_GATEWAY:
            raise Stop("service_lost", f"{recorded.step.operation} answered {outcome.status}.")
        elif user not in ("anonymous", "invalid") and (outcome.status in (401, 403) or 300 <= outcome.status < 400):
            self._denied[user][recorded.step.operation] = outcome.status

    def require_logins(self) -> None:
        """A change keeps a user out of some operations. A lost login keeps it out of nearly all."""
        for user, denied in self._denied.items():
            unauthorised = sum(status == 401 for status in denied.values())
            still_works = self._worked[user] - denied.keys()
            if unauthorised > 1 or (len(denied) > 1 and len(denied) > 2 * len(still_works) and user == "first"):
                operation, status = next(iter(denied.items()))
                more = f"{operation} and {len(denied) - 1} more"
                raise Stop("login_lost", f"For the {user} user, {more} now answer {status}. Check its credentials.")


def _is_unserved(observation: Observation, shape: str | None) -> bool:
    if observation.outcome.ok:
        return shape in ("object", "list") and surroundings.shape_of(observation) in ("nothing", "text")
    return observation.outcome.status not in _OF_A_HANDLER
