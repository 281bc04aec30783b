from tests.services.schemas import TEXT, record

NOTE = record("text", text=TEXT)
BUDGET = 400


def assert_reached(service, **settings):
    """Every operation earns a 2xx, with no bug and no row left."""
    report = service.run(**settings)
    assert {o.operation: o.reason for o in report.operations if not o.succeeded} == {}
    assert [(bug.check, bug.operation, bug.summary) for bug in report.bugs] == []
    assert not getattr(service, "rows", None)
    return report


def fact(report, kind, subject):
    """The value of the best fact of that kind."""
    return next(entry["value"] for entry in report.facts if (entry["kind"], entry["subject"]) == (kind, subject))
