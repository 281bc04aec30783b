"""A figure that has always been the sum or the product of others in its record goes on being so."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

from restwright.explorer.accusing import accuse
from restwright.explorer.judges.change import Change, amount, is_figure
from restwright.explorer.world import World
from restwright.readers.prose import names

_MAX_FIGURES = 8
_LEARNING = 40  # different sets of figures, after which no new formula is looked for
_SUPPORT = 4  # different results, with no operand zero, that make a formula
_CENT = 0.011

Figures = dict[str, float]


@dataclass(frozen=True)
class _Formula:
    result: str
    operands: tuple[str, ...]
    sign: str  # between the first two; a third operand is subtracted
    unit: int = 1  # divides a product: minutes times an hourly rate, or a percentage

    def fits(self, figures: Figures) -> bool:
        one, other, *less = (figures[name] for name in self.operands)
        value = (one + other if self.sign == "+" else one * other / self.unit) - sum(less)
        return abs(value - figures[self.result]) <= _CENT

    def spelled(self, spell: Callable[[str], str]) -> str:
        one, other, *less = map(spell, self.operands)
        return " - ".join([f"{one} {self.sign} {other}" + f" / {self.unit}" * (self.unit > 1), *less])


@dataclass
class _History:
    seen: set[tuple[float, ...]] = field(default_factory=set)
    results: dict[_Formula, set[float]] = field(default_factory=dict)
    misses: Counter[_Formula] = field(default_factory=Counter)
    company: dict[_Formula, set[str]] = field(default_factory=dict)  # the figures that were not zero while it held


def judge_formulas(world: World, change: Change) -> None:
    held = ((name, amount(value)) for name, value in change.after.data.items() if is_figure(name, value))
    figures = {name: value for name, value in held if value is not None and not names.moves_by_itself(name)}
    if not 3 <= len(figures) <= _MAX_FIGURES:
        return
    history = world.experience.notes.setdefault(("formulas", change.record.resource), _History())
    values = tuple(figures.values())
    if values in history.seen:
        return
    present = {name for name, value in figures.items() if value}
    if len(history.seen) < _LEARNING and len(present) >= 3:
        history.seen.add(values)
        for formula in _candidates([name for name in figures if name in present]):
            if formula.fits(figures) and 1 not in (figures[name] for name in formula.operands):
                history.results.setdefault(formula, set()).add(figures[formula.result])
    known = [formula for formula in history.results if figures.keys() >= {formula.result, *formula.operands}]
    holding = [formula for formula in known if formula.fits(figures)]
    for formula in known:
        if formula in holding:
            history.company.setdefault(formula, set()).update(present)
        elif _is_broken(history, formula, figures, holding):
            _accuse(world, change, formula)
            return


def _candidates(present: list[str]) -> Iterator[_Formula]:
    for result in present:
        others = [name for name in present if name != result]
        for pair in combinations(others, 2):
            yield _Formula(result, pair, "+")
            yield from (_Formula(result, pair, "*", unit) for unit in (1, 60, 100))
            yield from (_Formula(result, (*pair, less), "+") for less in others if less > result and less not in pair)


def _is_broken(history: _History, formula: _Formula, figures: Figures, holding: list[_Formula]) -> bool:
    """A figure that takes part for the first time may be part of the formula, and one that is zero may be a floor."""
    history.misses[formula] += 1
    if len(history.results[formula]) < max(_SUPPORT, 2 * history.misses[formula]):
        return False
    terms = {formula.result, *formula.operands}
    if any(len(terms & {other.result, *other.operands}) >= len(terms) - 1 for other in holding):
        return False
    is_new = any(value and name not in history.company.get(formula, ()) for name, value in figures.items())
    return not is_new and sum(not figures[name] for name in terms) != 1


def _accuse(world: World, change: Change, formula: _Formula) -> None:
    look = change.after
    value = formula.spelled(lambda name: f"number({look.of(name)})")
    accuse(
        world,
        "derived-value",
        f"abs(number({look.of(formula.result)}) - ({value})) <= {_CENT}",
        f"The {change.record.resource.label}'s {formula.result} is not {formula.spelled(str)}, as it is otherwise.",
        given=f"{change.move.name}.ok and {look.shows}",
        ground="guess",
        blame=change.move.operation,
        field=formula.result,
        cause=f"{change.record.resource.kind} {formula.result}",
    )


def judge_transfer(world: World, made: Change, other: Change) -> None:
    """A creation that has always moved another record's figure by one of its own does so this time too."""
    own = {name: amount(value) or 0 for name, value in made.after.data.items() if is_figure(name, value)}
    for name in other.fields if other.before else ():
        if not (other.before and is_figure(name, other.new(name)) and is_figure(name, other.old(name))):
            continue
        moved = abs((amount(other.new(name)) or 0) - (amount(other.old(name)) or 0))
        sources: dict[str, set[float]] = world.experience.notes.setdefault(
            ("moves", made.move.operation, other.record.resource, name), {}
        )
        for source in [source for source, value in own.items() if abs(abs(value) - moved) <= _CENT]:
            if len(sources.setdefault(source, set())) < _SUPPORT:
                sources[source].add(moved)
        known = [source for source, values in sources.items() if len(values) >= _SUPPORT and own.get(source)]
        # A fee or a discount that the record shows may rightly be part of it, and nothing is taken from zero.
        explanations = [*own.values(), *(a + sign * b for a, b in combinations(own.values(), 2) for sign in (1, -1))]
        if known and other.new(name) and not any(abs(abs(value) - moved) <= _CENT for value in explanations):
            difference = f"abs(number({other.after.of(name)}) - number({other.before.of(name)}))"
            accuse(
                world,
                "derived-value",
                f"abs({difference} - abs(number({made.after.of(known[0])}))) <= {_CENT}",
                f"The {other.record.resource.label}'s {name} does not change by the {known[0]}, as it does otherwise.",
                given=f"{made.move.name}.ok and {other.both_show}",
                ground="guess",
                blame=made.move.operation,
                field=name,
            )
