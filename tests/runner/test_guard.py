"""The write guard judges a step by what it would touch, whoever proposed it."""

import asyncio

import pytest

from restwright.config import Config
from restwright.runner import Budget, Runner, Tape, Target
from restwright.scenario import Creation, Effect, Step, ref
from tests.services.apiary import Apiary
from tests.services.schemas import TEXT, record
from tests.services.shelf import Shelf

HIVE, VISIT = "/hives/{hive_id}", "/hives/{hive_id}/inspections/{inspection_id}"
OWN, OWN_VISIT = ref("hive.body.id"), ref("visit.body.id")
HARVEST = Effect("create", {"body.hive_id": "hive"})


def post(name, template, body, **more):
    return Step(
        name, f"POST {template}", body=body, media_type="application/json", **{"effect": Effect("create")} | more
    )


def was_sent(*steps):
    """Whether the last step is sent, after the run has created a hive with an inspection beside old ones."""

    async def play():
        hive = post("hive", "/hives", {"label": ref("unique()")}, creates=Creation("hive", HIVE, own, [OWN]))
        visit = post("visit", f"{HIVE}/inspections", {"remark": "x"}, path=own)
        async with Runner(Target(service.url, "", "own"), Config(), Budget(50), None) as runner:
            return [await runner.perform(step, tape) for step in (hive, visit, *steps)]

    own, tape = {"hive_id": OWN}, Tape()
    with Apiary() as service:
        service.stock(1)
        last = asyncio.run(play())[-1]
    assert len(service.log) == 2 + len(steps) - bool(last.blocked)
    return not last.blocked


@pytest.mark.parametrize(
    ("hive", "allowed"),
    [
        (OWN, True),
        (1, False),
        (ref("hive.body.id - 3"), False),
        (ref("str(hive.body.id) + 'abc'"), False),
        (ref("unique('1')"), False),
        (ref("unique('production')"), False),
        (ref("unique('INV-####')"), False),
        (ref("unique('??????????')"), True),
        ("", False),
        (999, False),
    ],
    ids=str,
)
def test_which_ids_may_be_deleted(hive, allowed):
    assert was_sent(Step("delete", f"DELETE {HIVE}", path={"hive_id": hive})) == allowed


@pytest.mark.parametrize(("hive", "allowed"), [(123456789, True), (999, False), (1, False)])
def test_a_missing_id_is_one_that_was_seen_to_be_absent(hive, allowed):
    """A small number may be that of a record which the tester cannot see."""
    path = {"hive_id": hive}
    assert was_sent(Step("read", f"GET {HIVE}", path=path), Step("delete", f"DELETE {HIVE}", path=path)) == allowed


@pytest.mark.parametrize(
    ("hive", "visit", "allowed"),
    [(OWN, OWN_VISIT, True), (OWN, 2, False), (OWN, ref("visit.body.id - 3"), False), (1, OWN_VISIT, False)],
    ids=str,
)
def test_an_own_parent_does_not_cover_a_strangers_child(hive, visit, allowed):
    assert was_sent(Step("delete", f"DELETE {VISIT}", path={"hive_id": hive, "inspection_id": visit})) == allowed


@pytest.mark.parametrize(("hive", "allowed"), [(OWN, True), (1, False), ([OWN, 1], False)], ids=str)
def test_a_write_refers_only_to_own_records(hive, allowed):
    assert was_sent(post("harvest", "/harvests", {"hive_id": hive, "kilos": 1}, effect=HARVEST)) == allowed


def test_every_copy_of_a_creation_is_seen_and_removed():
    async def play():
        creation = Creation("hive", HIVE, own, [OWN], Step("undo", f"DELETE {HIVE}", path=own))
        step = post("hive", "/hives", {"label": ref("unique()")}, creates=creation, copies=3)
        async with Runner(Target(service.url, "", "own"), Config(), Budget(50), None) as runner:
            outcome = await runner.perform(step, tape)
            assert {str(body["id"]) for body in outcome.view["bodies"]} == set(service.rows)
            await runner.undo([outcome], tape)
            return outcome.view

    own, tape = {"hive_id": OWN}, Tape()
    with Shelf("/hives", record("label", label=TEXT)) as service:
        view = asyncio.run(play())
    assert (view["statuses"], view["successes"], service.rows) == ([201] * 3, 3, {})
