"""No expression costs unbounded time or memory, or ends in a traceback."""

import json
import subprocess
import sys
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from restwright.scenario import Check, ExpressionError, Inconclusive, at, evaluate, judge, literal, parse, ref, resolve
from restwright.scenario.functions import METHODS, equal, same
from restwright.scenario.language import CALLABLE, form_of, names

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text().filter("$".__ne__), inner, max_size=3),
    max_leaves=6,
)
ATOMS = ["a", "a.k", "x", "missing", "null", "true", "0", "-1", "1e308", "1e999", "0.1", "''", "'k'", "[]", "{}"]
ATOMS += ["'2030-01-01'", "date('0001-01-01T00:00+23:00')", "{'k': [1, 'a']}", "number('1.5')", "unique()", "{1, 'k'}"]
FORMS = [f"({{}} {op} {{}})" for op in ("+", "-", "*", "/", "%", "//", "&", "==", "<", "in", "and", "or", "is not")]
FORMS += ["(-{})", "(not {})", "({})[{}]", "({}).ok", "[{}, {}]", "{{{}: {}}}", "({} if {} else {})"]
FORMS += ["[{} for x in {} if {}]", "all({} for x in {})", "(changed({}, {}) == {})"]
FORMS += [f"{name}({', '.join(['{}'] * arity)})" for name in sorted(CALLABLE) for arity in (1, 2)]
FORMS += [f"({{}}).{name}({argument})" for name in METHODS for argument in ("", "{}")]
FORMS += ["({})[{}:{}]", "{{x: y for x, y in {}}}", "changed({}, {}, {})", "find({}, {}, {})"]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=9,
)


def exercise(text, scope):
    verdict = judge(Check("c", text), scope)
    assert verdict.result == "passed" or verdict.actual
    with suppress(Inconclusive):
        json.dumps(resolve(ref(text), scope), allow_nan=False)


def test_every_form_with_every_pair_of_values_gives_a_verdict():
    for form in FORMS:
        for left in ATOMS:
            for right in ATOMS[::5]:
                exercise(form.format(left, right, left), {"a": {"k": [2, 1]}})


@settings(max_examples=400)
@given(EXPRESSIONS, VALUES)
def test_any_expression_on_any_data_gives_a_verdict(text, value):
    exercise(text, {"a": value})


@settings(max_examples=300)
@given(st.text() | st.text("ax1.()[]{}'\"\\,:+-*<= \n#"))
def test_any_text_is_an_expression_or_is_refused(text):
    with suppress(ExpressionError):
        parse(text)
        exercise(text, {"a": 1})


@given(VALUES)
def test_a_value_survives_being_written_as_an_expression(value):
    assert equal(evaluate(literal(value), {}), value)
    assert same(value, value)


@given(st.text())
def test_any_key_can_be_addressed(key):
    assert evaluate(at("a", [key, 0]), {"a": {key: [5]}}) == 5


@given(
    st.lists(st.sampled_from(["a_1", "a_2", "step_0", "'a_1'", ".", " + ", "[", "]", " ", "'"]), max_size=6).map(
        "".join
    )
)
def test_taking_out_the_serial_numbers_changes_no_meaning(text):
    def meaning(text):
        try:
            return names(text), evaluate(text, {"a_1": {"a_1": "x", "a_2": "y"}, "a_2": "a_1", "step_0": "z"})
        except (ExpressionError, Inconclusive) as error:
            return type(error)

    assert meaning(text) == meaning(f"{text}\n")  # a text of several lines is taken as it is


def test_expressions_that_differ_in_their_serial_numbers_are_read_once():
    assert form_of("read_41.ok and made_7.ok")[0] is form_of("read_97.ok and made_52.ok")[0]


def nested(form, times, core):
    for _ in range(times):
        core = form.replace("_", core)
    return core


COSTLY = [
    "[1 for a in many for b in many for c in many]",
    "[a for a in many if -1 in many]",
    "len([text + text for a in many])",
    "len([lower(text) for a in many])",
    "len([sorted(many) for a in many])",
    "len([unique(text) for a in many])",
    "same(many, backwards)",
    f"str({nested('[[x, x, x, x, x, x, x, x] for x in _]', 20, '[1]')})",
    f"str({nested('[{1: x, 2: x, 3: x, 4: x} for x in _]', 20, '[1]')})",
    f"{nested('[x + x for x in _]', 40, '[text]')} == 1",
    f"{nested('str([_])', 28, 'quotes')} == 1",
    f"same({nested('[_]', 50, repr('A'))}, {nested('[_]', 50, repr('a'))})",
    f"[int(x) for x in {nested('[x * x for x in _]', 11, '[1e308]')}]",
    f"[today(x) for x in {nested('[x * x for x in _]', 11, '[1e308]')}]",
    "round(1, 999999999)",
    "len(range(10000000000))",
    "len([many[1:] for a in many])",
    "len([set(many) for a in many])",
    "len([text.split('X') for a in many])",
    "matches('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!', '^(?=a)(a+)+$')",
    "0x" + "f" * 90_000 + " * 2 == 1",
    "(" * 5000 + "1" + ")" * 5000,
    "a" + ".b" * 40_000,
    "-" * 90_000 + "1",
    "1+" * 49_000 + "1",
    "[1 " + "for a in [1] " * 5000 + "]",
    "1" * 200_000,
]
UNDER_LIMITS = """
import json, resource, sys
from restwright.scenario import Check, ExpressionError, compiling, judge

resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
compiling.MAX_SECONDS = 0.5
many = list(range(50_000))
scope = {"many": many, "backwards": many[::-1], "text": "X" * 400_000, "quotes": '"' * 100}
for text in json.load(sys.stdin):
    try:
        print(judge(Check("c", text), scope).result, flush=True)
    except ExpressionError:
        print("refused", flush=True)
"""


def test_costly_expressions_end_within_limits_on_cpu_and_memory():
    done = subprocess.run(
        [sys.executable, "-c", UNDER_LIMITS], input=json.dumps(COSTLY), capture_output=True, text=True
    )
    assert done.returncode == 0, f"{COSTLY[len(done.stdout.split())][:100]}\n{done.stderr[-500:]}"
    assert len(done.stdout.split()) == len(COSTLY)
