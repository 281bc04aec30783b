"""The search for one operation's 2xx.

Every refusal that differs from those seen before is a *lead*: the recipe that earned it got somewhere else, and
perhaps further. Each lead offers moves, the cheap ones first, and the cheapest of all is tried next. A new lead starts
a little ahead of the one that it came from, and a setback a little behind.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from restwright.discovery.recipes import Ranked, Recipe
from restwright.discovery.refusals import Refusal
from restwright.readers.names import KEY_WORDS, is_plural
from restwright.readers.references import is_spoken_of
from restwright.words import words

_HEAD_START = 4.0
_SETBACK = 2.5
_SUPERSEDED = 2.0  # added to the moves of a lead when another gets past it
_ANSWERED = 8.0  # in its place, if that other one only did what the refusal asked for
_TURN = 3
_MOST_LEADS = 16


@dataclass(eq=False)
class Lead:
    recipe: Recipe
    refusal: Refusal
    base: float = 0.0  # added to the cost of each of its moves
    depth: int = 0  # how many refusals lie behind it
    is_answered: bool = False  # another lead has done what its refusal asked for
    moves: Iterator[Ranked] | None = None
    upcoming: Ranked | None = None


class Search:
    def __init__(self, moves: Callable[[Recipe, Refusal], Iterator[Ranked]]) -> None:
        self.leads: list[Lead] = []
        self.tries = 0
        self.idle_tries = 0  # since it last got further
        self._moves = moves
        self._suggestions: deque[Recipe] = deque()
        self._tried: set[str] = set()
        self._current: Lead | None = None  # the lead of the latest recipe
        self._cost = 0.0  # of the latest recipe

    def suggest(self, recipe: Recipe, again: bool = False) -> None:
        """Try this before any move. With `again`, even if it has been tried."""
        if again:
            self._tried.discard(recipe.fingerprint)
            self._suggestions.appendleft(recipe)
        elif recipe.fingerprint not in self._tried:
            self._suggestions.append(recipe)

    def restart(self, recipe: Recipe, refusal: Refusal) -> None:
        """A recipe that had succeeded was refused after all."""
        self.leads = [Lead(recipe, refusal)]
        self.idle_tries = 0

    def rethink(self) -> None:
        """More is known of the service now, so every lead may have new moves."""
        for lead in self.leads:
            lead.moves = None
        for lead in self.leads[:2]:
            if not lead.refusal.status:  # what it lacked may be there now
                self.suggest(lead.recipe, again=True)

    @property
    def is_exhausted(self) -> bool:
        return not self._suggestions and all(lead.moves and not lead.upcoming for lead in self.leads)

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
                return recipe
        return None

    def _propose(self) -> Recipe | None:
        if self._suggestions:
            self._current = None
            return self._suggestions.popleft()
        offers = []
        for lead in reversed(self.leads):
            if lead.moves is None:
                lead.moves = self._moves(lead.recipe, lead.refusal)
                lead.upcoming = next(lead.moves, None)
            if lead.upcoming:
                offers.append((lead.base + lead.upcoming[0], lead, lead.upcoming[1], lead.moves))
        if not offers:
            return None
        # What looked like progress may be a dead end, so the oldest lead that is still in doubt keeps a turn.
        doubted = [offer for offer in offers if not offer[1].is_answered]
        is_its_turn = doubted and self.idle_tries % _TURN == _TURN - 1
        self._cost, lead, change, moves = doubted[-1] if is_its_turn else min(offers, key=lambda offer: offer[0])
        self._current = lead
        lead.upcoming = next(moves, None)
        return lead.recipe.plus(change)

    def refused(self, recipe: Recipe, refusal: Refusal) -> None:
        if len(self.leads) >= _MOST_LEADS or any(lead.refusal.gist == refusal.gist for lead in self.leads):
            return
        parent = self._current
        if parent is None:
            self.leads.append(Lead(recipe, refusal, self._cost))
        elif _is_setback(parent, recipe, refusal):
            self.leads.append(Lead(recipe, refusal, self._cost + _SETBACK, parent.depth))
        elif _is_sideways(parent, recipe, refusal):
            self.leads.append(Lead(recipe, refusal, self._cost + _SETBACK / 2, parent.depth))
        else:
            self.leads.append(Lead(recipe, refusal, self._cost - _HEAD_START, parent.depth + 1))
            added = recipe.extra.keys() - parent.recipe.extra.keys()
            parent.is_answered |= not added.isdisjoint(parent.refusal.blamed)
            parent.base += _ANSWERED if parent.is_answered else _SUPERSEDED
            self.idle_tries = 0


def _is_sideways(parent: Lead, recipe: Recipe, refusal: Refusal) -> bool:
    """Whether it gave a refused input another value, and that is refused too."""
    changed = {place for place, form in recipe.constraints.items() if parent.recipe.constraints.get(place) != form}
    changed |= {place for place, source in recipe.sources.items() if parent.recipe.sources.get(place) != source}
    return refusal.trouble == parent.refusal.trouble and not changed.isdisjoint(refusal.blamed)


def _is_setback(parent: Lead, recipe: Recipe, refusal: Refusal) -> bool:
    """Whether the move only brought trouble of its own: the request was not sent, or what it guessed is refused."""
    if parent.refusal.status and not refusal.status:
        return True
    if refusal.status in (405, 415) or (refusal.status >= 500 > parent.refusal.status > 0):
        return True
    before = parent.recipe
    if recipe.user != before.user and refusal.status in (401, 403, 404):
        return True
    for prelude in recipe.before[len(before.before) :]:  # after `cancel`, it is refused for being cancelled
        verb = prelude.operation.rstrip("/").rpartition("/")[2]
        if is_spoken_of(verb, refusal.text) and not is_spoken_of(verb, parent.refusal.text) and not is_plural(verb):
            return True
    reshaped = {place for place, form in recipe.constraints.items() if before.constraints.get(place) != form}
    resourced = {place for place, source in recipe.sources.items() if before.sources.get(place) != source}
    guessed = reshaped | resourced | (recipe.extra.keys() - before.extra.keys()) | (recipe.omit - before.omit)
    unasked = guessed - parent.refusal.blamed.keys()
    new_words = set(words(refusal.text)) - set(words(parent.refusal.text)) - KEY_WORDS
    is_hinted_at = any(not new_words.isdisjoint(words(place[-1])) for place in unasked - resourced)
    is_missed = not (recipe.omit - before.omit).isdisjoint(refusal.blamed)
    is_rekeyed = not resourced.isdisjoint(refusal.blamed)
    is_lost = refusal.status == 404 != parent.refusal.status and any(place[0] == "path" for place in guessed)
    is_lost |= is_rekeyed and refusal.trouble == "missing" != parent.refusal.trouble
    return is_hinted_at or is_missed or is_lost or not unasked.isdisjoint(refusal.blamed)
