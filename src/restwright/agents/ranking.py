"""Finding the texts that fit a query."""

from collections.abc import Collection, Iterable

from rank_bm25 import BM25Plus

from restwright.words import singular, words


def ranked(query: str, texts: Iterable[str], ignored: Collection[str] = ()) -> list[int]:
    """The positions of the texts that share a word with the query: the best by BM25 first, then the earliest."""
    corpus = [_terms(text) for text in texts]
    if not any(corpus):  # the library would divide by zero
        return []
    # Okapi's weights turn negative for a word in most of a few texts. Without its delta, BM25+ scores no overlap 0.
    scores = BM25Plus(corpus, delta=0).get_scores([term for term in _terms(query) if term not in ignored])
    return sorted((index for index, score in enumerate(scores) if score > 0), key=lambda index: -scores[index])


def _terms(text: str) -> list[str]:
    return [singular(word) for word in words(text)]
