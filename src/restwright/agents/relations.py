"""The API relationship graph: which operations belong in one story. It needs no model, and no extra."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from restwright.discovery import Graph
from restwright.spec import Operation
from restwright.words import singular, words

Vector = Mapping[Any, float]
MAX_WALK = 10
_TF_IDF_THRESHOLD, _EMBEDDING_THRESHOLD = 0.2, 0.5
_NEIGHBOURS = 3  # similar operations that each one may put forward


class Relations:
    """Undirected, over the operations' names."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.edges: list[tuple[str, str]] = []
        self._around: dict[str, list[str]] = {name: [] for name in graph.operations}
        for producer, consumer, _ in graph.edges():
            self.join(producer.name, consumer.name)
        for resource in graph.resources:
            writes = [*resource.creators, *resource.updates, *resource.actions, resource.delete]
            for read in filter(None, (resource.read, resource.listing)):
                for write in filter(None, writes):
                    self.join(write.name, read.name)

    def join(self, one: str, other: str) -> None:
        if one != other and other not in self._around[one]:
            self.edges.append((one, other))
            self._around[one].append(other)
            self._around[other].append(one)

    def texts(self) -> list[str]:
        """What each operation is about, in the order of the graph."""
        return [" ".join(_terms(self.graph, operation)) for operation in self.graph.operations.values()]

    def candidates(self, embeddings: Sequence[Sequence[float]] | None = None) -> list[tuple[str, str]]:
        """Pairs that read alike and are not joined yet, the most alike first."""
        vectors = [dict(enumerate(e)) for e in embeddings] if embeddings else _tf_idf(self.texts())
        threshold = _EMBEDDING_THRESHOLD if embeddings else _TF_IDF_THRESHOLD
        named = zip(self._around, map(_unit, vectors), strict=False)
        scored = [
            (score, one, other)
            for (one, ours), (other, theirs) in combinations(named, 2)
            if other not in self._around[one]
            and (score := sum(ours[key] * theirs[key] for key in ours.keys() & theirs.keys())) >= threshold
        ]
        taken: Counter[str] = Counter()
        pairs = []
        for _, one, other in sorted(scored, key=lambda entry: -round(entry[0], 9)):
            if min(taken[one], taken[other]) < _NEIGHBOURS:
                taken.update((one, other))
                pairs.append((one, other))
        return pairs

    def neighbours(self, name: str) -> list[str]:
        """An isolated operation is joined to all the others."""
        return self._around[name] or [other for other in self._around if other != name]

    def walk(self, rng: random.Random, start: str) -> list[str]:
        """Up to ten related operations. The walk may pass one twice, so that a leaf does not end it."""
        found, here = {start: None}, start
        for _ in range(3 * MAX_WALK):
            if len(found) == MAX_WALK or not (around := self.neighbours(here)):
                break
            here = rng.choice([name for name in around if name not in found] or around)
            found[here] = None
        return list(found)


def _terms(graph: Graph, operation: Operation) -> list[str]:
    names = [field.name for field in graph.fields(operation)] + list(operation.returns.properties)
    return [singular(word) for text in (operation.path, operation.prose[:500], *names[:40]) for word in words(text)]


def _tf_idf(texts: list[str]) -> list[dict[Any, float]]:
    counts = [Counter(text.split()) for text in texts]
    spread = Counter(term for count in counts for term in count)
    return [
        {term: (1 + math.log(n)) * math.log((1 + len(texts)) / spread[term]) for term, n in count.items()}
        for count in counts
    ]


def _unit(vector: Vector) -> dict[Any, float]:
    length = math.hypot(*vector.values()) or 1
    return {key: value / length for key, value in vector.items()}
