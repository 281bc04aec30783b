"""Every agent on services with envelopes, lists, logins and life cycles."""

import asyncio
import re

import pytest

from restwright.agents.source import ModelSource
from restwright.engine import Run
from restwright.engine.document import load_document
from tests.agents import strongbox
from tests.agents.scripts import UPHELD, executor, honest_judge, judgement, plan, step
from tests.services.apiary import Apiary
from tests.services.marina import Marina
from tests.support.models import scripted


def run(service, model, probes=False, **settings):
    config = service.config(model=model.settings(calls_per_request=9, **settings), max_requests=3000)
    job = Run(load_document(service.spec, config), config, sources=[ModelSource(config)], probes=probes)
    return asyncio.run(job.execute())


@pytest.mark.parametrize("kind", [Apiary, Marina])
def test_every_operation_gets_a_plan_and_a_model_that_is_always_wrong_raises_no_bug(kind):
    stories = {}

    def generator(call):
        focus = re.findall(r"[A-Z]{3,} /[\w/{}-]*", call.input("aim").partition("\n")[0])
        stories[str(focus)] = [step(name) for name in focus]
        return plan(str(focus), stories[str(focus)]).model_dump()

    scripts = {
        "miner": {"rules": [{"says": "All is new", "operation": "GET *", "expect": "response.status == 201"}]},
        "scout": {"values": []},
        "generator": generator,
        "executor": executor(stories),
        "validator": honest_judge(judgement(1, "service_wrong", expect="response.status == 418")),
        "critic": {"argument": "It is no teapot.", "verdict": "service_right"},
    }
    with kind() as service, scripted(**scripts) as model:
        operations = load_document(service.spec, service.config()).operations
        report = run(service, model, scenarios=len(operations) * 2 // 3)
    assert {entry["operation"] for written in report.model["plans"] for entry in written["steps"]} == set(operations)
    assert {call.agent for call in model.calls} >= scripts.keys() - {"scout"}
    assert [finding.summary for finding in report.findings if finding.severity != "enhancement"] == []
    assert report.stop_reason == "done"
    last = model.calls_of("generator")[-1]
    assert "-> 201" in last.input("samples") and "anonymous" in last.input("users")


def test_the_probes_run_on_what_a_plan_unlocks_and_the_facts_keep_the_way():
    stories = {"Gems go in": [step(strongbox.DIAL, {"code": strongbox.CODE}), step(strongbox.ADD_GEM)]}
    scripts = {"miner": {}, "scout": {"values": []}, "validator": honest_judge(), "critic": UPHELD}
    scripts |= {"generator": plan(*next(iter(stories.items()))).model_dump(), "executor": executor(stories)}
    with strongbox.Strongbox() as service, scripted(**scripts) as model:
        report = run(service, model, probes=True, scenarios=1)
    assert f"{strongbox.ADD_GEM} has never succeeded" in model.calls_of("generator")[0].input("aim")
    assert strongbox.ADD_GEM in report.model["reached"]
    assert strongbox.REMOVE_GEM in [bug.operation for bug in report.bugs]
    assert [(f["subject"], f["origin"]) for f in report.facts if f["kind"] == "set-up"] == [
        (strongbox.ADD_GEM, "model")
    ]
