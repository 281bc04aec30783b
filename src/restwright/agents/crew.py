"""The agents of one run, and the account of what they did."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from restwright.agents.background import Background
from restwright.agents.gateway import Gateway
from restwright.agents.losses import Losses
from restwright.agents.miner import Miner
from restwright.agents.player import NO_TURN, Played, Player
from restwright.engine.session import Session


class Crew:
    def __init__(self, gateway: Gateway, session: Session, played: list[Played]) -> None:
        self._gateway, self._session, self._played = gateway, session, played
        self.losses = Losses()
        self.background = Background(session)
        self.player = Player(gateway, session, self.background, self.losses)
        self.miner = Miner(gateway, session, self.losses)
        self.unlocked: list[str] = []  # the operations that work thanks to the model

    @contextmanager
    def noting_what_is_unlocked(self) -> Iterator[None]:
        client = self._session.client
        missed = [operation for operation in client.graph.operations.values() if not client.works(operation)]
        try:
            yield
        finally:
            self.unlocked += [operation.name for operation in missed if client.works(operation)]

    def account(self) -> dict[str, Any]:
        """The report's `model`."""
        report, judge, losses = self._gateway.report(), self.player.validator, self._losses_so_far()
        report["summary"][1:1] = [*self._summary(), *losses.lines()]
        rules = [
            rule.invariant.model_dump() | {"quote": rule.quote, "held": rule.held, "broken": rule.broken}
            for rule in self.miner.watcher.rules
        ]
        withdrawn = [
            {"operation": loss.operation, "summary": loss.what, "argument": loss.why}
            for loss in losses.of("withdrawn", "demoted")
        ]
        return report | {
            "plans": [_entry(played) for played in self._played],
            "rules": rules,
            "judge": {"trusted": judge.trusted, "right": judge.score[0], "asked": judge.score[1]},
            "reached": self.unlocked,
            "withdrawn": withdrawn,
            "set_aside": losses.to_json(),
        }

    def _losses_so_far(self) -> Losses:
        losses = deepcopy(self.losses)
        for played in self._played:
            if played.problem:
                losses.add("unplayed" if played.problem == NO_TURN else "stuck", played.plan.title, played.problem)
        for rule in self.miner.watcher.rules:
            if not rule.applied:
                why = "no exchange met its condition and had its fields"
                losses.add("unexercised", rule.invariant.name, why, rule.invariant.operation)
        return losses

    def _summary(self) -> list[str]:
        finished = sum(played.scenario is not None for played in self._played)
        rules = len(self.miner.watcher.rules)
        lines = [f"Plans: {len(self._played)} written, {finished} finished. Rules mined: {rules}."]
        if self.unlocked:
            lines.append(f"Operations that the model made reachable: {len(self.unlocked)}.")
        judge = self.player.validator
        if judge.trusted is False:
            lines.append(f"The judge was dropped: it got {judge.score[0]} of {judge.score[1]} known cases right.")
        return lines


def _entry(played: Played) -> dict[str, Any]:
    return played.plan.model_dump() | {
        "finished": bool(played.scenario),
        "problem": played.problem,
        "remarks": played.remarks,
        "findings": [finding.id for finding in played.findings],
    }
