"""Whole runs with a model."""

import asyncio
import json
import socket
from pathlib import Path

import pytest

from benchmarks import models as benchmark
from restwright import demo
from restwright.agents import sources_for
from restwright.api import run_with
from restwright.config import Config
from restwright.config.model import ModelSettings
from restwright.engine import Exchanged, Run
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from tests.agents import club
from tests.agents.scripts import PRICE_RULE, expert, run
from tests.support.cli import restwright
from tests.support.models import Status, scripted


def test_domain_faults_become_questions_then_rules_that_need_no_model():
    with club.serve(club.FAULTS) as faulty, scripted(**expert()) as model:
        result = restwright("run", faulty.document, *model.options, "--no-explore")
    assert result.returncode == 0, result.stderr
    assert "Model scripted:" in result.stdout
    report = json.loads(Path("restwright-report.json").read_text())
    questions = [finding for finding in report["findings"] if finding["source"] == "model"]
    assert [(q["severity"], q["reproduced"]) for q in questions] == [("question", 2)] * 4
    assert [bool(question["quote"]) for question in questions] == [True, True, False, False]
    assert len(model.calls) == report["model"]["calls"] < 0.3 * report["requests"]

    assert restwright("accept", *(question["id"] for question in questions)).returncode == 0
    for faults, broken in [(club.FAULTS, {question["id"] for question in questions}), ((), set())]:
        with club.serve(faults) as service:
            later = run_with(service.document, Config(explore=False))
        assert {finding.id for finding in later.findings if finding.severity == "bug"} == broken
        assert not any("rule" in gap for gap in later.not_checked)


def test_the_same_model_finds_nothing_in_a_correct_service_and_a_rerun_is_free():
    with club.serve() as service, scripted(**expert()) as model:
        (first, _), calls = run(service, model, probes=True, scenarios=6), len(model.calls)
        second, _ = run(service, model, probes=True, scenarios=6)
    assert first.findings == second.findings == first.model["withdrawn"] == []
    assert [(rule["held"] > 1, rule["broken"]) for rule in first.model["rules"]] == [(True, 0)]
    assert first.model["reached"] == ["GET /lockers/check"]
    assert "Credit that is sent arrives" in model.calls_of("generator")[-1].input("earlier")
    assert (second.model["calls"], second.model["cached"], len(model.calls)) == (0, calls, calls)
    assert second.model["plans"] == first.model["plans"]


def test_what_a_reviewer_said_reaches_the_generator():
    with club.serve() as service, scripted(**expert()) as model:
        config = Config(model=ModelSettings(name="scripted", url=model.url, scenarios=1), explore=False)
        sources = sources_for(config, ["Lockers are shared on purpose."])
        asyncio.run(Run(load_document(service.document, config), config, sources=sources).execute())
    assert "Lockers are shared on purpose." in model.calls_of("generator")[0].input("notes")


def test_mined_rules_are_vetted_and_a_wrong_one_is_only_a_question():
    rules = [
        PRICE_RULE | {"expect": "response.body.price == 1", "quote": "Play costs a single credit."},
        PRICE_RULE | {"says": "Code", "expect": "__import__('os')"},
        PRICE_RULE | {"says": "Elsewhere", "operation": "GET /nowhere"},
        PRICE_RULE | {"says": "Misspelled", "expect": "response.body.cost == 1"},
    ]
    with club.serve() as service, scripted(**expert() | {"miner": {"rules": rules}}) as model:
        report, _ = run(service, model, scenarios=0)
    assert [rule["name"] for rule in report.model["rules"]] == [PRICE_RULE["says"], "Misspelled"]
    lost = [(loss["fate"], loss["what"]) for loss in report.model["set_aside"]]
    assert lost == [("dropped", "Code"), ("dropped", "Elsewhere"), ("unexercised", "Misspelled")]
    assert [(f.check, f.severity, f.source, f.quote) for f in report.findings] == [
        ("mined-rule", "question", "model", "")
    ]


@pytest.mark.parametrize("answer", ["I am a teapot.", Status(404, "no such model"), None])
def test_a_useless_or_absent_model_costs_the_probes_nothing(faulty_demo, answer):
    with scripted(answer) as model, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = model.url if answer else f"http://127.0.0.1:{closed.getsockname()[1]}"
        config = Config.model_validate({"users": demo.USERS, "explore": False, "model": model.settings(url=url)})
        report = run_with(faulty_demo.document, config)
    assert report.stop_reason == "done"
    assert any(finding.severity == "bug" for finding in report.findings)
    assert report.model["stopped"] and report.model["calls"] <= 18
    assert any("model" in gap for gap in report.not_checked)


def test_the_scout_is_told_when_it_names_an_input_wrongly():
    answers = [{"values": [{"name": f"{place}.label", "value": "red/west"}]} for place in ("body", "query")]
    with club.serve() as service, scripted(scout=answers) as model:
        report, _ = run(service, model, scenarios=0, mine_rules=False)
    assert "there are: query.label" in model.calls[1].text
    assert report.model["reached"] == ["GET /lockers/check"]


def test_calls_stay_below_their_share_of_the_requests():
    with club.serve() as service, scripted(**expert()) as model:
        report, _ = run(service, model, probes=True, scenarios=100, calls_per_request=0.1)
    assert report.model["plans"]
    assert len(model.calls) < 0.1 * report.requests
    assert any("calls_per_request" in gap for gap in report.not_checked)


@pytest.mark.parametrize(("share", "mined"), [(0.01, False), (0.6, True)])
def test_the_miner_of_a_tiny_run_waits_for_its_share(share, mined):
    with club.serve() as service, scripted(miner=["Hm.", {"rules": [PRICE_RULE]}]) as model:
        tiny = {"include": ["/quote"]}
        report, _ = run(service, model, probes=True, config=tiny, scenarios=0, calls_per_request=share)
    assert len(model.calls) < share * report.requests
    assert bool(report.model["rules"]) == mined, report.requests
    assert mined or any("calls_per_request" in gap for gap in report.not_checked)


@pytest.mark.parametrize("requests", [60, 100, 130])
def test_the_end_of_the_budget_ends_the_agents_cleanly(requests):
    with club.serve(club.FAULTS) as service, scripted(**expert()) as model:
        report, _ = run(service, model, config={"max_requests": requests}, calls_per_request=9)
    assert report.stop_reason in ("done", "max_requests")
    assert len(service.log) <= requests
    assert (report.left, list(service.tables["wallets"])) == ([], [1])
    assert len(report.model["plans"]) == len(model.calls_of("generator"))
    assert report.model["calls"] == len(model.calls)


def test_an_interrupt_ends_the_calls_and_cleans_up():
    def interrupt(event):
        if isinstance(event, Exchanged) and b"ada" in (event.exchange.request_body or b""):
            job.interrupt()

    with club.serve() as service, scripted(**expert()) as model:
        config = Config(model=model.settings(calls_per_request=9), explore=False)
        job = Run(load_document(service.document, config), config, sources=sources_for(config), listeners=[interrupt])
        report = asyncio.run(job.execute())
    assert (report.stop_reason, list(service.tables["wallets"])) == ("interrupted", [1])
    assert report.model["calls"] == len(model.calls)


def test_a_misspelled_agent_is_an_error():
    settings = ModelSettings(name="m", url="http://127.0.0.1:1", agents={"critc": {"name": "n"}})
    with pytest.raises(RestwrightError, match="Did you mean critic"):
        sources_for(Config(model=settings))


def test_the_benchmark_labels_findings_by_replaying_them():
    scripts = expert()
    scripts["miner"]["rules"].append(PRICE_RULE | {"says": "Play is free", "expect": "response.body.price == 0"})
    with scripted(**scripts) as model:
        faulty, correct = benchmark.main([*model.options, "--variant", "no-values"])
    assert (faulty["found"], faulty["false"]) == (sorted(club.FAULTS), 1)
    assert (correct["found"], correct["false"], correct["bugs"]) == ([], 1, 0)
    assert {call.input("values") for call in model.calls_of("executor")} == {"(none)"}
