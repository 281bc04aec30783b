"""The relationship graph, the generator, and the small parts that need no service."""

import asyncio
import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.agents import vetting
from restwright.agents.gateway import Gateway
from restwright.agents.generator import Generator
from restwright.agents.linker import relate
from restwright.agents.memory import ExecutionMemory
from restwright.agents.relations import Relations
from restwright.discovery import Graph
from restwright.scenario import is_ref
from restwright.spec import parse_document
from tests.agents import club
from tests.agents.scripts import plan, step
from tests.support.cli import restwright
from tests.support.models import Status, scripted

API = parse_document(club.DOCUMENT)
GRAPH = Graph(API.operations.values())
TEXTS = {
    "/rates": "Exchange rates between currencies",
    "/convert": "Convert currencies at exchange rates",
    "/ping": "Is it up",
}
PATHS = ", ".join(f"{path}: {{get: {{summary: {text}}}}}" for path, text in TEXTS.items())
LOOSE = f"{{openapi: 3.0.0, paths: {{{PATHS}}}}}"


@pytest.mark.parametrize(
    ("scripts", "joined"),
    [
        ({"linker": {"related": [1, 7]}}, [("GET /rates", "GET /convert")]),
        ({"linker": {"related": []}}, []),
        (
            {"linker": {"related": [1]}, "embedding": lambda call: [[1, 0], [0, 1], [1, 0.1]]},
            [("GET /rates", "GET /ping")],
        ),
        ({"linker": {"related": [1]}, "embedding": Status(400)}, [("GET /rates", "GET /convert")]),
    ],
)
def test_similar_operations_are_joined_if_the_model_confirms_it(scripts, joined):
    with scripted(**scripts) as model:
        settings = model.settings(embedding={"name": "e", "url": model.url} if "embedding" in scripts else None)
        relations = asyncio.run(relate(Gateway(settings), Graph(parse_document(LOOSE).operations.values())))
    assert relations.edges == joined


@given(st.integers(), st.sampled_from(list(GRAPH.operations)))
def test_a_walk_is_connected_and_has_up_to_ten_operations(seed, start):
    relations = Relations(GRAPH)
    walk = relations.walk(random.Random(seed), start)
    assert walk[0] == start and 2 <= len(set(walk)) == len(walk) <= 10
    assert all(any(name in relations.neighbours(earlier) for earlier in walk[:n]) for n, name in enumerate(walk) if n)


def test_only_an_isolated_operation_neighbours_everything():
    assert len(Relations(GRAPH).neighbours("GET /quote")) == len(GRAPH.operations) - 1
    assert "GET /quote" not in Relations(GRAPH).neighbours("POST /courts")


def test_inspect_draws_the_graph():
    Path("club.yaml").write_text(club.DOCUMENT.replace("/lockers/check", "'/lockers/\"<b>'"))
    for name, edge in [("graph.dot", "n1 -- n2;"), ("graph.mmd", "n1 --- n2")]:
        assert restwright("inspect", "club.yaml", "--graph", name).returncode == 0
        assert edge in (drawn := Path(name).read_text()) and "POST /wallets" in drawn and "<b>" not in drawn
    refused = restwright("inspect", "club.yaml", "--graph", "graph.png")
    assert (refused.returncode, ".dot" in refused.stderr) == (2, True)


def test_a_plan_may_use_any_operation_of_the_document_and_heeds_what_came_before():
    right, wrong = (plan("Read.", [step(name)]).model_dump() for name in ("GET /quote", "GET /nowhere"))
    with scripted(generator=[wrong, right]) as model:
        generator, earlier = Generator.of(Gateway(model.settings()), API), [f"Plan {n}" for n in range(40)]
        made = asyncio.run(generator.system_plan(["GET /reservations/{id}"], earlier=earlier, notes=["Try midnight"]))
    assert (made.title, made.operations) == ("Read", ["GET /quote"])
    assert all(f"## {name}\n" in model.calls[0].input("operations") for name in GRAPH.operations)
    assert (len(model.calls[0].input("earlier").splitlines()), model.calls[0].input("notes")) == (30, "Try midnight")


def test_where_the_context_is_small_the_operations_near_the_aim_are_described_and_the_rest_named():
    paths = {f"/shelves{n}": {"get": {"description": "Lists the things on one shelf. " * 30}} for n in range(40)}
    api = parse_document(json.dumps({"openapi": "3.1.0", "paths": paths}))
    with scripted(generator=plan("Listed", [step("GET /shelves3")]).model_dump()) as model:
        asyncio.run(Generator.of(Gateway(model.settings(context_tokens=12000)), api).system_plan(["GET /shelves7"]))
    shown = model.calls[0].input("operations")
    assert shown.startswith("## GET /shelves7\n")
    assert (shown.count("## GET"), len(re.findall(r"## GET /shelves\d+\n", shown))) == (40, 10)


def test_walks_start_at_what_is_uncovered_and_alternate_use_and_misuse():
    with scripted(generator=plan("Priced", [step("GET /quote")]).model_dump()) as model:
        generator = Generator.of(Gateway(model.settings()), API)
        plans = [asyncio.run(generator.system_plan(uncovered=["GET /quote"])) for _ in range(2)]
    assert [made.title for made in plans] == ["Priced", "Priced"]
    assert all("Concentrate on GET /quote" in call.input("aim") for call in model.calls)
    assert sorted("Misuse" in call.input("aim") for call in model.calls) == [False, True]


def test_unit_plans_all_call_their_operation():
    off, on = (plan(name, [step(name)]).model_dump() for name in ("POST /courts", "DELETE /courts/{id}"))
    with scripted(unit_generator=[{"plans": [off]}, {"plans": [off, on]}]) as model:
        plans = asyncio.run(Generator.of(Gateway(model.settings()), API).unit_plans("DELETE /courts/{id}"))
    assert [made.title for made in plans] == ["DELETE /courts/{id}"]


def test_memory_gives_the_ten_most_relevant_values_from_any_operation():
    memory = ExecutionMemory(Path("memory.json"))
    memory.remember("PUT /ships", "body.homePort", "Oslo")
    for number in range(30):
        memory.remember("POST /crates", "body.weight", str(number))
    values = memory.values("POST /voyages: sail from the home port with crates")
    assert (values[0], len(values)) == ("body.homePort: Oslo", 10)
    assert memory.values("GET /weather") == []


@pytest.mark.parametrize(
    "text", ["unique('staging')", "unique(step1.body.name)", r"unique('\\?\\?\\?\\?\\?\\?')", "step9.ok", "open('x')"]
)
def test_an_expression_that_reaches_too_far_is_sent_back(text):
    assert vetting.expression("unique('a??????') + step1.body.name", ["step1"])
    with pytest.raises(ValueError, match=r"unique|step9|functions"):
        vetting.expression(text, ["step1"])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8).filter(lambda text: not text.startswith("=")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(JSON | st.just({"$": "step1.body.id"}))
def test_a_value_survives_being_written_for_a_model(value):
    read = vetting.inputs([vetting.Value(name="body.x", value=vetting.as_written(value))], [], ["step1"])
    assert read == {("body", "x"): value}
    assert is_ref(read["body", "x"]) == is_ref(value)
