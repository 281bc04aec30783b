"""The words of the program: scenarios, checks, exchanges, findings and reports."""

from restwright.scenario.check import Basis, Check, Ground, Severity
from restwright.scenario.evaluation import Verdict, evaluate, judge, resolve
from restwright.scenario.exchange import Exchange
from restwright.scenario.language import ExpressionError, at, is_ref, literal, parse, ref
from restwright.scenario.model import Creation, Effect, Paging, Role, Scenario, Step, Success
from restwright.scenario.report import Evidence, Finding, OperationResult, Report
from restwright.scenario.values import MISSING, Inconclusive

__all__ = [
    "MISSING",
    "Basis",
    "Check",
    "Creation",
    "Effect",
    "Evidence",
    "Exchange",
    "ExpressionError",
    "Finding",
    "Ground",
    "Inconclusive",
    "OperationResult",
    "Paging",
    "Report",
    "Role",
    "Scenario",
    "Severity",
    "Step",
    "Success",
    "Verdict",
    "at",
    "evaluate",
    "is_ref",
    "judge",
    "literal",
    "parse",
    "ref",
    "resolve",
]
