"""The agents against a real server. The model is tiny: what it says is beside the point, as long as it does no harm."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from restwright.agents.prompting import count_tokens
from tests.agents import club
from tests.agents.scripts import executor, read_wallet, run, wallet
from tests.support import ollama
from tests.support.models import scripted


@pytest.fixture(scope="module")
def model():
    with ollama.serve() as url:
        yield SimpleNamespace(settings=lambda **changes: ollama.settings(url, answer_tokens=128, **changes))


def assert_harmless_and_heard(report, service, agents):
    assert report.stop_reason == "done"
    assert [finding for finding in report.findings if finding.severity == "bug"] == []
    assert service.tables == {
        "wallets": {1: {"id": 1, "owner": "Treasurer", "balance": 900}},
        "courts": {},
        "reservations": {},
    }
    transcript = Path(report.model["transcript"]).read_text()
    assert "### Failure" not in transcript  # the server took every schema and every prompt
    assert {agent for agent, used in report.model["agents"].items() if used["output_tokens"]} >= agents
    assert 0 < report.model["input_tokens"] < count_tokens(transcript)  # our count errs on the safe side


def test_a_run_mines_and_plans(model):
    with club.serve() as service:
        report, _ = run(service, model, config={"include": ["/courts"]}, scenarios=1, calls_per_request=9, max_calls=3)
    assert_harmless_and_heard(report, service, {"miner", "generator"})


def test_a_given_plan_is_executed(model):
    with club.serve() as service:
        stories = {"A wallet keeps its credit": [wallet(10), read_wallet(1)]}
        report, _ = run(service, model, stories, max_calls=1)
    assert_harmless_and_heard(report, service, {"executor"})


def test_the_judge_is_tested_and_the_critic_is_heard(model):
    stories = {"Wallets start rich": [wallet(10), read_wallet(1, "response.body.balance == 1000"), read_wallet(1)]}
    with club.serve() as service, scripted(executor=executor(stories)) as script:
        agents = {"executor": {"name": "scripted", "url": script.url, "answer_tokens": 1000}}
        report, _ = run(service, model, stories, agents=agents)
    assert_harmless_and_heard(report, service, {"validator", "critic"})
