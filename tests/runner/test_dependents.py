"""A removal that is always refused while dependent records stay is not repeated until they have gone."""

from collections import Counter

from restwright.scenario import Scenario, ref
from tests.runner.sessions import UNIQUE, open_session, shelf, write
from tests.services.schemas import WHOLE
from tests.services.server import Reply

PAIRS = 6


def removals(frees_books=False, heedless_of=None):
    """How often the removal of each author was sent, and the report. Each has a book that cannot be removed at first.

    With `frees_books` the last clean-up can remove them. The author `heedless_of` goes in spite of its book.
    """
    authors = shelf("/authors")
    books = shelf("/books", on=authors, author_id=WHOLE)
    is_locked = True

    def refuse(request):
        kind, _, key = request.target[1:].partition("/")
        has_book = any(str(book["author_id"]) == key for book in books.rows.values()) and key != heedless_of
        return Reply(409) if request.method == "DELETE" and (is_locked if kind == "books" else has_book) else None

    async def work(session):
        nonlocal is_locked
        author = write("POST /authors", {"name": UNIQUE}, "author")
        book = write("POST /books", {"name": UNIQUE, "author_id": ref("author.body.id")}, "book")
        for _ in range(PAIRS):
            await session.play_scenario(Scenario("An author has a book", [author, book]), "rule")
        is_locked = not frees_books

    authors.before = refuse
    with authors:
        _, report = open_session(authors, work)
    sent = Counter(request.target for request in authors.log if request.method == "DELETE")
    return [sent[f"/authors/{key}"] for key in range(1, PAIRS + 1)], report


def test_after_three_refusals_a_record_whose_dependents_stay_gets_no_last_attempt():
    attempts, report = removals()
    assert attempts == [2, 2, 2, 1, 1, 1]
    assert len(report.left) == 2 * PAIRS


def test_it_is_removed_once_its_dependents_have_gone():
    attempts, report = removals(frees_books=True)
    assert (attempts, report.left) == ([2] * PAIRS, [])


def test_a_removal_that_once_succeeded_in_spite_of_a_dependent_is_always_repeated():
    attempts, _ = removals(heedless_of=str(PAIRS))
    assert attempts == [2, 2, 2, 2, 2, 1]
