"""The severity policy. Replay proves a behaviour, never its interpretation, so a bug needs a confirmed fact."""

from restwright.facts.behaviour import RULES
from restwright.facts.model import KINDS, Fact, Facts
from restwright.scenario import Check, Severity


def severity_of(check: Check, facts: Facts, proven: bool) -> Severity | None:
    """What a failure of the check weighs now. None if the check rests on something that is not so."""
    if check.ground == "convention":
        return "enhancement"
    fact = None if check.ground == "accepted" else fact_behind(check, facts)
    if fact and fact.status == "refuted":
        return None
    if fact:
        confirmed = fact.origin == "user" or (fact.status == "confirmed" and fact.origin != "model")
    else:
        confirmed = check.ground not in ("prose", "guess")
    return "bug" if confirmed and proven else "question"


def note_kept(check: Check, facts: Facts) -> None:
    """A check has passed. A rule that the service enforces on one path, or for one record, is its own rule."""
    fact = fact_behind(check, facts)
    if fact and fact.kind in RULES and fact.status == "proposed":
        quoted = f" The document says: “{check.quote}”" if check.quote else ""
        facts.confirm(fact.kind, fact.subject, fact.value, f"{check.operation} was seen to keep it.{quoted}")


def fact_behind(check: Check, facts: Facts) -> Fact | None:
    basis = check.basis
    if basis is None or basis.kind not in KINDS:
        return None
    return facts.add(
        Fact(KINDS[basis.kind], basis.subject, basis.value, "phrase" if check.quote else "name", check.quote)
    )
