"""The search for one operation's 2xx.

Every refusal that differs from those seen before is a *lead*: the recipe that earned it got somewhere else, and
perhaps further. A new lead gets the next few tries to itself. After that the leads take turns, and one that has been
superseded gets fewer. The words of a refusal never decide whether it is progress.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from restwright.discovery.recipes import Recipe
from restwright.discovery.refusals import Refusal

_HEAD_START = 6.0
_MOST_LEADS = 16


@dataclass(eq=False)
class Lead:
    recipe: Recipe
    refusal: Refusal
    wait: float  # the lead that has waited least goes next
    depth: int = 0  # how many refusals lie behind it
    turn: float = 1.0  # what each of its tries adds to its wait
    moves: Iterator[Recipe] | None = None


class Search:
    def __init__(self, moves: Callable[[Recipe, Refusal], Iterator[Recipe]]) -> None:
        self.leads: list[Lead] = []
        self.tries = 0
        self.idle_tries = 0  # since it last got further
        self._moves = moves
        self._suggestions: deque[Recipe] = deque()
        self._tried: set[str] = set()
        self._exhausted: set[Lead] = set()
        self._current: Lead | None = None

    def suggest(self, recipe: Recipe, again: bool = False) -> None:
        """Try this before any move. With `again`, even if it has been tried."""
        if again:
            self._tried.discard(recipe.fingerprint)
            self._suggestions.appendleft(recipe)
        elif recipe.fingerprint not in self._tried:
            self._suggestions.append(recipe)

    def rethink(self) -> None:
        """More is known of the service now, so every lead may have new moves."""
        self._exhausted.clear()
        for lead in self.leads:
            lead.moves = None
        for lead in self.leads[:2]:
            if not lead.refusal.status:  # what it lacked may be there now
                self.suggest(lead.recipe, again=True)

    @property
    def is_exhausted(self) -> bool:
        return not self._suggestions and len(self._exhausted) == len(self.leads)

    @property
    def furthest(self) -> Lead | None:
        return max(self.leads, key=lambda lead: lead.depth, default=None)

    def next_recipe(self) -> Recipe | None:
        while not self.is_exhausted:
            recipe = self._propose()
            if recipe and recipe.fingerprint not in self._tried:
                self._tried.add(recipe.fingerprint)
                self.tries += 1
                self.idle_tries += 1
                if self._current:
                    self._current.wait += self._current.turn
                return recipe
        return None

    def _propose(self) -> Recipe | None:
        if self._suggestions:
            self._current = None
            return self._suggestions.popleft()
        open_leads = [lead for lead in reversed(self.leads) if lead not in self._exhausted]
        lead = self._current = min(open_leads, key=lambda lead: lead.wait)
        lead.moves = lead.moves or self._moves(lead.recipe, lead.refusal)
        change = next(lead.moves, None)
        if change is None:
            self._exhausted.add(lead)
            return None
        return lead.recipe.plus(change)

    def refused(self, recipe: Recipe, refusal: Refusal) -> None:
        if len(self.leads) >= _MOST_LEADS or any(lead.refusal.gist == refusal.gist for lead in self.leads):
            return
        parent = self._current
        if parent is None:
            self.leads.append(Lead(recipe, refusal, min((lead.wait for lead in self.leads), default=0.0)))
        elif _is_setback(parent, recipe, refusal):
            self.leads.append(Lead(recipe, refusal, parent.wait + 2, parent.depth, turn=4.0))
        else:
            self.leads.append(Lead(recipe, refusal, parent.wait - _HEAD_START, parent.depth + 1))
            was_answered = not parent.refusal.blamed.keys().isdisjoint(recipe.extra.keys() - parent.recipe.extra.keys())
            parent.turn = max(parent.turn, 8.0 if was_answered else 2.5)
            parent.wait += parent.turn
            self.idle_tries = 0


def _is_setback(parent: Lead, recipe: Recipe, refusal: Refusal) -> bool:
    """Whether the move only brought trouble of its own: the request was not sent, or what it guessed is refused."""
    if parent.refusal.status and not refusal.status:
        return True
    if refusal.status in (405, 415) or (refusal.status >= 500 > parent.refusal.status > 0):
        return True
    before = parent.recipe
    reshaped = {place for place, form in recipe.constraints.items() if before.constraints.get(place) != form}
    resourced = {place for place, source in recipe.sources.items() if before.sources.get(place) != source}
    guessed = reshaped | resourced | (recipe.extra.keys() - before.extra.keys()) | (recipe.omit - before.omit)
    return not (guessed - parent.refusal.blamed.keys()).isdisjoint(refusal.blamed)
