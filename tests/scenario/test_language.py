"""What the check language means."""

from datetime import UTC, datetime, timedelta

import pytest

from restwright.scenario import MISSING, Check, ExpressionError, Inconclusive, evaluate, judge, parse, ref, resolve
from restwright.scenario.functions import same
from restwright.scenario.language import names, substitute

LINES = [{"sku": "a", "price": 0.1, "count": 3}, {"sku": "b", "price": 0.2, "count": 1}]
BODY = {"lines": LINES, "total": 0.5, "note": None, "first-day": "2030-02-27", "id": 7, "paid": False}
SCOPE = {"order": {"status": 404, "ok": False, "body": BODY, "headers": {"etag": "v1"}}}


@pytest.mark.parametrize(
    "text",
    [
        "0.1 + 0.2 == 0.3",
        "sum(line.price * line.count for line in order.body.lines) == order.body.total",
        "[line.sku for line in order.body.lines if line.count > 1] == ['a']",
        "[a + b for a in [1, 2] for b in [a, 10]] == [2, 11, 4, 12]",
        "order.body.note is null and order.body.note is not missing",
        "order.body.nothing.deeper[3] is missing and missing != null",
        "order.body.lines[-1].sku == 'b' and order.body.lines[2] is missing",
        "order.body.paid != 0 and true != 1 and [true] != [1] and 0 not in [false]",
        "1 == 1.0 and {'a': [1]} == {'a': [1.0]} and '1' != 1",
        "1 < 2 <= 2 and not 3 < 2 < missing",
        "number('10') > '9' and '10' < '9'",
        "round(2.675, 2) == 2.68 and round(0.5) == 1 and int(-1.9) == -1 and 7 % 4 == 3",
        "date('2030-03-01') - date(order.body['first-day']) == 2",
        "date('2030-01-01T02:00:00+02:00') == date('2030-01-01') and date('2030-01-01') + 1 > '2030-01-01T23:00'",
        "find(order.body.lines, 'count', '3').sku == 'a' and find(order.body.lines, 'sku', 'z') is missing",
        "changed({'a': 1, 'b': {'at': 1}, 'c': 2}, {'a': 1, 'b': {'at': 2}}, ['at']) == ['c']",
        "ascending([1, 1, 2]) and descending(['b', 'a']) and not ascending([10, 9])",
        "distinct([1, 2, 1]) == [1, 2] and sorted([2, 1]) == [1, 2] and min([2, 1]) == 1 and max(1, 2) == 2",
        r"matches('ab12', '^[a-z]+\d+$') and not matches('12', '[a-z]')",
        "conforms(order.body.id, {'type': 'integer'}) and not conforms('x', {'format': 'date'})",
        "last_segment('https://example.test/a/b%20c/?x=1') == 'b c'",
        "lower(trim(' Ab ')) + str(7) == 'ab7' and len('ab') == abs(-2)",
        "('yes' if order.ok else 'no') == 'no' and (order.body.note or 5) == 5",
        "all([]) and not any([]) and 'id' in order.body and 'b' in 'abc'",
        "order.status\n  == 404",
        "order.status in (200, 404) and order.status in {200, 404} and (1, 2) == [1, 2]",
        "{1, 2} == set([2, 1.0, 2]) and {1} < {1, 2} and not {3} <= {1, 2} and len({true, 1}) == 2",
        "{1, 2} & {2, 3} == {2} and {1} | {2} == {1, 2} and {1, 2} - {1} == {2}",
        "{line.sku for line in order.body.lines} == {'b', 'a'}",
        "{line.sku: line.count for line in order.body.lines} == {'a': 3, 'b': 1}",
        "[1, 2, 3][1:] == [2, 3] and 'abc'[:-1] == 'ab' and [1, 2][::-1] == reversed([1, 2]) and 'abc'[0] == 'a'",
        "all(a < b for a, b in zip([1, 2], [2, 3, 4])) and enumerate(['a']) == [(0, 'a')]",
        "list(range(1, 4)) == [1, 2, 3] and float('1.5') == 1.5 and 7 // 2 == 3 and -7 // 2 == -4",
        "'abc'.startswith('ab') and 'abc'.endswith(('x', 'bc')) and ' a b'.strip().upper().split() == ['A', 'B']",
        "sorted([1, 2], reverse=True) == [2, 1] and [1, 2, 1].count(1) == 2",
        "sum(line.count > 1 for line in order.body.lines) == 1 and true + true == 2",
        "order.body.get('nothing', 3) == 3 and {'a': 1}.items() == [('a', 1)] and {'a': 1}.values() == [1]",
        "date(today(-1)) < now() < date(today(1))",
        "order.headers.ETag == order.headers['ETAG'] == order.headers.get('eTag') == 'v1' and 'ETag' in order.headers",
        "date(noon(2, '+05:30')) == date(noon(2)) and noon(2, '+05:30').endswith('T17:30:00+05:30')",
        "[x for x in [1]] + [order.status for order in [{'status': 2}]] + [order.status] == [1, 2, 404]",
        "order.__class__ is missing and 'a'.upper is missing",
    ],
)
def test_what_holds(text):
    assert evaluate(text, SCOPE) is True


@pytest.mark.parametrize(
    "text",
    [
        "order.body.nothing + 1 == 1",
        "order.body.note < 1",
        "1 / 0 == 0",
        "len(order.body.id) == 1",
        "all(x for x in order.body.nothing)",
        "date('soon') > date('2030-01-01')",
        "max([]) == 0",
        "nobody.ok",
        "len(1, 2)",
        "matches('a', '(')",
        "conforms(1, {'$ref': 'other.json'})",
    ],
)
def test_what_has_no_value_is_inconclusive_rather_than_failed(text):
    assert judge(Check("c", text), SCOPE).result == "inconclusive"


@pytest.mark.parametrize(
    "text",
    [
        "open('x')",
        "order.body.pop()",
        "lambda: 1",
        "2 ** 8",
        "f'{order}'",
        "(a := 1)",
        "[*order]",
        "{**order}",
        "order[1, 2]",
        "sorted([], key=len)",
        "[a for a, *b in order]",
        "[1 for order.ok in [1]]",
        "b'bytes'",
        "1j",
        "a = 1",
        "",
        "1 +",
        "\0",
        "\ud800",
    ],
    ids=ascii,
)
def test_what_is_not_in_the_language_is_refused_with_a_reason(text):
    with pytest.raises(ExpressionError, match="Cannot read the expression"):
        parse(text)


@pytest.mark.parametrize(
    ("text", "expected", "actual"),
    [
        ("order.body.total == 0.6", "0.6", "0.5"),
        ("order.body.nothing is not missing", "a value", "missing"),
        ("order.body.id == 7 and order.status in [200, 201]", "in [200, 201]", "404"),
        ("all(line.count >= 2 for line in order.body.lines)", ">= 2", "1"),
        ("order.ok", "success", "404"),
        ("not (order.body.id and order.body.total is not missing)", "missing", "0.5"),
        ("not order.body.id > 5", "not > 5", "7"),
        ("abs(order.body.total - 2) <= 0.01", "2", "0.5"),
        ("changed(order.body.lines[0], order.body.lines[1], ['price', 'sku']) == []", '{"count": 1}', '{"count": 3}'),
    ],
)
def test_a_failure_shows_expected_beside_actual(text, expected, actual):
    verdict = judge(Check("c", text), SCOPE)
    assert (verdict.result, verdict.expected, verdict.actual) == ("failed", expected, actual)


def test_a_check_whose_control_does_not_hold_proves_nothing():
    results = [judge(Check("c", "false", given=given), SCOPE).result for given in ("order.ok", "1 / 0", "true")]
    assert results == ["inconclusive", "inconclusive", "failed"]


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ("ines@example.test", " Ines@Example.test "),
        (19.99, 19.994),
        ("19.90", 19.9),
        (["b", "a"], ["a", "b", "a"]),
        ("2030-01-01T12:00:00.000+00:00", "2030-01-01T12:00:00Z"),
        ("2030-01-01T00:00:00Z", "2030-01-01"),
        ("2030-01-01", "2030-01-01T12:00:00Z"),
        ("2030-01-01T20:00:00+08:00", "2030-01-01T17:30:00+05:30"),
        ("2030-01-01T12:00:00.123Z", "2030-01-01T12:00:00.123456Z"),
        ("2030-01-01T12:00:00", "2030-01-01T17:30:00+05:30"),
        ("2030-01-01 13:00:00", "2030-01-01T12:00:00Z"),
        ({"id": 1, "town": "Ely"}, {"town": "Ely"}),
        (MISSING, ""),
        (None, []),
    ],
)
def test_normalisation_is_allowed(stored, sent):
    assert same(stored, sent)


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        (19, 19.99),
        (20, 19.99),
        (True, False),
        (10, 0),
        (0, False),
        ("abc", "abcd"),
        ("old", ""),
        (MISSING, "x"),
        (None, 1),
        (["a"], ["a", "b"]),
        (["a", "b"], ["a"]),
        (["a"], []),
        ({"town": "Ely"}, {"town": "Ely", "postcode": "CB7"}),
        ("2029-12-31", "2030-01-01"),
        ("2030-01-01T12:00:00+08:00", "2030-01-01T12:00:00Z"),
        ("2030-01-01T12:00:00.123457Z", "2030-01-01T12:00:00.123456Z"),
        ("2030-01-01T17:30:00", "2030-01-01T17:30:00+05:30"),
        (None, 0),
        (MISSING, False),
        (9007199254740992, 9007199254740993),
    ],
)
def test_a_lost_write_is_not_normalisation(stored, sent):
    assert not same(stored, sent)


def test_references_resolve_to_plain_json():
    made = set()
    body = {"id": ref("order.body.id + 1"), "at": [ref("date('2030-01-01') + 0.5")], "name": ref("unique('x-##????')")}
    resolved = resolve(body | {"day": ref("today(3)")}, SCOPE, made)
    day = (datetime.now(UTC) + timedelta(3)).date().isoformat()
    assert resolved == {"id": 8, "at": ["2030-01-01T12:00:00Z"], "name": made.pop(), "day": day}


@pytest.mark.parametrize("text", ["order.body.nothing", "1e308 * 1e308", "[1e999]"])
def test_a_value_that_json_cannot_hold_is_not_sent(text):
    with pytest.raises(Inconclusive):
        resolve(ref(text), SCOPE)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("a.b == len(c) or missing", {"a", "c"}),
        ("[x.id for x in a.items if x.id != b.id]", {"a", "b"}),
        ("[read for read in read.items]", {"read"}),
        ("x.ok and all(x for x in a)", {"x", "a"}),
    ],
)
def test_the_steps_that_an_expression_needs(text, steps):
    assert names(text) == steps


def test_renaming_leaves_fields_texts_and_functions_alone():
    assert substitute("date(date.date) == 'date' + dates", {"date": "d"}) == "date(d.date) == 'date' + dates"


def test_renaming_leaves_keywords_alone():
    assert substitute("sorted(reverse, reverse=true)", {"reverse": "r"}) == "sorted(r, reverse=true)"
