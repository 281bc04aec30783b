"""The user's own rules, `accept` and `dismiss`."""

from pathlib import Path

import pytest

from restwright import RestwrightError
from restwright.scenario.rules import load_rules
from tests.services.schemas import DATE, WHOLE, record
from tests.services.shelf import Shelf
from tests.support.cli import restwright

RULES = Path("restwright-rules.toml")


def spans():
    """It takes an end before the start, and its document does not say whether that is right."""
    return Shelf("/spans", record("start", "end", start=DATE, end=DATE, seats=WHOLE))


def rule(operation, expect):
    return f'[[rule]]\nname = "Our rule"\noperation = "{operation}"\nexpect = "{expect}"\n'


@pytest.mark.parametrize(
    ("operation", "expect", "broken"),
    [
        ("POST /spans", "response.body.start == request.body.start", []),
        ("POST /spans", "response.body.start <= response.body.end", ["POST /spans"]),
        ("GET /spans/*", "response.body.seats != 0", ["GET /spans/{id}"]),
        ("GET /spans", "all(span.id > 100 for span in response.body)", []),
        ("DELETE *", "response.status == 200", ["DELETE /spans/{id}"]),
    ],
)
def test_a_rule_holds_on_every_exchange_of_its_operations(operation, expect, broken):
    RULES.write_text(rule(operation, expect))
    report = spans().run()
    assert [(b.operation, b.source, b.ground) for b in report.bugs] == [(name, "rule", "accepted") for name in broken]


@pytest.mark.parametrize(
    ("operation", "expect", "nearest"),
    [("POST /span", "response.ok", "POST /spans"), ("POST /spans", "response.body.seets > 0", "seats")],
)
def test_a_rule_that_never_gave_a_verdict_is_named_with_the_nearest_match(operation, expect, nearest):
    RULES.write_text(rule(operation, expect))
    [unfinished] = spans().run().unfinished
    assert "Our rule" in unfinished and f"the nearest is `{nearest}`" in unfinished


def test_an_accepted_question_is_a_bug_until_it_is_fixed():
    RULES.write_text("# Agreed with the booking team.\n")
    with spans() as service:
        report = service.run(exclude=["^PATCH"])
        [question] = report.findings
        assert (question.severity, report.exit_status) == ("question", 0)
        report.save("restwright-report.json")
        assert "now a rule" in restwright("accept", question.id).stdout
        assert "already a rule" in restwright("accept", question.id).stdout

        [bug] = service.run(exclude=["^PATCH"], seed=2).findings
        assert (bug.id, bug.severity, bug.ground, bug.source) == (question.id, "bug", "accepted", "rule")
        service.check = lambda sent: sent["start"] <= sent["end"]
        assert service.run(exclude=["^PATCH"]).findings == []
    assert RULES.read_text().startswith("# Agreed with the booking team.\n")
    assert not service.rows


def test_a_dismissed_question_is_not_asked_again_and_an_unknown_id_changes_nothing():
    with spans() as service:
        report = service.run(fail_on="question")
        [first] = report.findings
        assert first.aliases  # the same question at another operation
        assert report.exit_status == 1
        report.save("restwright-report.json")
        refused = restwright("dismiss", first.id, "ffffff")
        assert (refused.returncode, first.id in refused.stderr, RULES.exists()) == (2, True, False)
        assert restwright("dismiss", first.id, "--reason", 'Spans may run "backwards".\n').returncode == 0
        assert service.run(seed=2).findings == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[rule]\n", "not valid TOML"),
        ("format = 2", "format"),
        ('[[rules]]\nname = "x"', "rules"),
        ('[[rule]]\nname = "x"\noperation = "*"', "expect"),
        (rule("*", "response.body."), "Cannot read the expression"),
        (rule("*", "body.total > 0"), "not `body`"),
        (rule("*", ""), "expect"),
        ('[[accepted]]\nid = "a"\nname = "x"\nscenario = "{"', "not JSON"),
        ('[[accepted]]\nid = "a"\nname = "x"\nscenario = "{}"', "rule a"),
    ],
)
def test_a_bad_rules_file_is_refused_with_its_cause(text, cause):
    RULES.write_text(text)
    with pytest.raises(RestwrightError, match=cause):
        load_rules(RULES)
