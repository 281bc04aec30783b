"""Taking a change into the baseline, and nothing else with it."""

from collections.abc import Mapping
from dataclasses import replace

from restwright.baseline import places
from restwright.baseline.changes import Change, Key, Occurrence
from restwright.baseline.comparison import Comparer
from restwright.baseline.learning import Noise, Samples, without_existing_data
from restwright.baseline.model import Answer, Baseline, Recorded, Sequence
from restwright.baseline.observation import Observation, status_of
from restwright.baseline.playing import Cue, Player


async def accept(
    meant: list[Change], others: list[Change], seen: Mapping[int, list[Observation]], player: Player, comparer: Comparer
) -> Baseline:
    """The sequences that show a meant change are played again, to learn what holds now.

    `seen` has what each sequence showed when it was compared, by the sequence's `id`.
    """
    baseline = comparer.baseline
    accepted = {key for change in meant for key in change.keys}
    pending = {key for change in others for key in change.keys}
    concerned = {
        id(one.sequence) for change in meant for part in (change, *change.consequences) for one in part.occurrences
    }
    noise = Noise()
    samples: dict[int, list[Samples]] = {}
    for sequence in baseline.sequences:
        if id(sequence) in concerned:
            cues = [Cue(recorded.step, borrows=recorded.borrows) for recorded in sequence]
            first = seen[id(sequence)] if len(seen[id(sequence)]) == len(cues) else await player.play(cues)
            pairs = zip(first, await player.play(cues), strict=True)
            # The cap on lasting records may stop the second playing. Other sequences then show what is noise.
            samples[id(sequence)] = [Samples([one] if other.outcome.blocked else [one, other]) for one, other in pairs]
            for one in samples[id(sequence)]:
                if _is_steady(one):
                    noise.learn(one)
    editor = _Editor(baseline, comparer, noise, accepted, pending)
    sequences = [editor.updated(one, samples[id(one)]) if id(one) in samples else one for one in baseline.sequences]
    return replace(baseline, sequences=[sequence for sequence in sequences if sequence])


def _is_steady(samples: Samples) -> bool:
    first, last = samples.first.outcome, samples.replays[-1].outcome
    return not first.blocked and status_of(first) == status_of(last)


class _Editor:
    def __init__(
        self, baseline: Baseline, comparer: Comparer, noise: Noise, accepted: set[Key], pending: set[Key]
    ) -> None:
        self._baseline = baseline
        self._comparer = comparer
        self._noise = noise
        self._accepted = accepted
        self._pending = pending

    def updated(self, sequence: Sequence, samples: list[Samples]) -> Sequence:
        """After a write with an accepted new status the records are in another state, so the rest is learned anew."""
        updated: Sequence = []
        has_turned = False
        for index, (recorded, sample) in enumerate(zip(sequence, samples, strict=True)):
            if not _is_steady(sample):
                if not has_turned:
                    updated.append(recorded)
                continue
            answer = recorded.answer
            for difference in self._comparer.differences(recorded, sample.first):
                key = Occurrence(sequence, index, difference, sample.first).key
                turns = difference.how == "status" and _turns(recorded, sample.first)
                if key in self._accepted or (has_turned and key not in self._pending):
                    answer = _patched(answer, self._learned(sample), difference.place)
                    has_turned |= turns
                elif turns and not has_turned:
                    return updated + sequence[index:]
            kept = {one.step.name for one in updated}
            step = replace(recorded.step, after=[name for name in recorded.step.after if name in kept])
            updated.append(replace(recorded, step=step, answer=answer))
        return updated

    def _learned(self, sample: Samples) -> Answer:
        answer = self._noise.expect(sample)
        is_unsettled = sample.first.outcome.step.operation in self._baseline.surroundings.unsettled
        return without_existing_data(answer, None) if is_unsettled and not sample.first.is_own else answer


def _turns(recorded: Recorded, observation: Observation) -> bool:
    return observation.outcome.step.effect.kind != "read" and recorded.succeeded != observation.outcome.ok


def _patched(old: Answer, new: Answer, place: str) -> Answer:
    """The old answer, with the new one's expectations at a place and within it."""
    if place == places.STATUS:
        return new
    # The items of a list, their order and their count go together.
    around = places.parent(place) if places.is_item(place) or places.is_about_list(place) else None

    def is_replaced(one: str) -> bool:
        if around and places.parent(one) == around and places.is_about_list(one):
            return True
        return one == place or one.startswith(f"{place}/")

    kept = {one: expected for one, expected in old.items() if not is_replaced(one)}
    return kept | {one: expected for one, expected in new.items() if is_replaced(one)}
