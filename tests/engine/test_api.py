"""The public Python API."""

import asyncio
import inspect
import json
from pathlib import Path

import pytest

import restwright
from tests.services.apiary import Apiary
from tests.services.server import USERS
from tests.support.cli import restwright as cli


def test_the_public_names():
    assert restwright.__all__ == ["Finding", "Report", "RestwrightError", "check", "run"]
    assert [getattr(restwright, name).__name__ for name in restwright.__all__] == restwright.__all__


def test_the_signature_of_run():
    spec, *options = inspect.signature(restwright.run).parameters.values()
    assert (spec.name, spec.kind) == ("spec", spec.POSITIONAL_OR_KEYWORD)
    assert {option.kind for option in options} == {spec.KEYWORD_ONLY}
    unset = "app fail_on facts reset url base_path headers config writes max_requests max_time seed model model_url"
    assert {o.name: o.default for o in options} == dict.fromkeys(unset.split()) | dict.fromkeys(
        ["include", "exclude", "learn"], ()
    )


def test_it_returns_what_the_command_reports_and_neither_prints_nor_saves(capsys):
    def essence(report):
        return report["requests"], report["operations"], [finding["id"] for finding in report["findings"]]

    with Apiary("create_drops_a_field", login=True, only_hives=True) as service:
        headers = USERS["ines"]["headers"]
        report = restwright.run(service.spec, headers=headers, seed=4, exclude=["^PUT"], max_requests=150)
        assert (capsys.readouterr(), list(Path().iterdir())) == (("", ""), [])
        header = f"Authorization: {headers['Authorization']}"
        finished = cli(
            "run",
            service.spec,
            "-H",
            header,
            "--seed",
            4,
            "--exclude",
            "^PUT",
            "--max-requests",
            150,
            "--json",
            "out.json",
        )
    assert essence(report.to_json()) == essence(json.loads(Path("out.json").read_text()))
    assert finished.returncode == report.exit_status == 1


def test_it_can_be_called_from_async_code():
    async def notebook():
        return restwright.run(service.spec, max_requests=20)

    with Apiary() as service:
        assert asyncio.run(notebook()).requests == len(service.log)


def test_one_pattern_may_be_given_as_a_plain_string():
    with Apiary() as service:
        report = restwright.run(service.spec, include="^GET /hives$")
    assert [operation.operation for operation in report.operations] == ["GET /hives"]


@pytest.mark.parametrize(
    "options",
    [{"writes": "all"}, {"max_requests": 0}, {"include": ["("]}, {"config": "absent.toml"}, {"url": "nowhere"}],
    ids=str,
)
def test_a_bad_option_is_refused_before_any_test(options):
    with Apiary() as service, pytest.raises(restwright.RestwrightError):
        restwright.run(service.spec, **options)
    assert [request.target for request in service.log if request.operation] == []
