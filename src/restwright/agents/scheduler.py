"""The scenario scheduler: which step is next, and when a plan is over."""

from collections import deque

from restwright.agents.plans import Plan, PlanStep

MAX_RETRIES = 3


class Scheduler:
    def __init__(self) -> None:
        self.retries = 0
        """Of the current step."""
        self.failed = False
        self._steps: deque[tuple[int, PlanStep]] = deque()

    def add(self, plan: Plan) -> None:
        self._steps, self.retries, self.failed = deque(enumerate(plan.steps, 1)), 0, False

    def retrieve(self) -> tuple[int, PlanStep]:
        """The current step and its number; the same again after a failure."""
        return self._steps[0]

    def update(self, passed: bool) -> None:
        if passed:
            self._steps.popleft()
            self.retries = 0
        elif self.retries < MAX_RETRIES:
            self.retries += 1
        else:
            self.abandon()

    def abandon(self) -> None:
        self._steps.clear()
        self.failed = True

    @property
    def terminated(self) -> bool:
        return not self._steps
