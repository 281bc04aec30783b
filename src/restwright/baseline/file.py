"""The baseline as a file: JSON with one step on a line, so that a pull request shows which expectations it changes."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit, urlunsplit
from urllib.request import url2pathname

from restwright.baseline import places
from restwright.baseline.model import Answer, Baseline, Recorded, Surroundings
from restwright.baseline.packing import Packer, usual_answer
from restwright.errors import RestwrightError
from restwright.files import read_text
from restwright.scenario import Effect, Step
from restwright.scenario.report import from_json, to_json
from restwright.spec import Api
from restwright.spec.loading import restore

FORMAT = 1
_KIND = "restwright baseline"
_THIS = "this_step"
_LONGEST_PAUSE = 10
_MOST_COPIES = 4
_TIP = "Restore it from version control, or make it anew with `restwright record`."


def dumps(baseline: Baseline) -> str:
    answers: dict[str, list[Answer]] = defaultdict(list)
    for recorded in baseline.steps:
        answers[_group(recorded.step.operation, recorded.status)].append(_without_status(recorded.answer))
    usual = {group: usual_answer(answers[group]) for group in sorted(answers)}
    packers = {group: Packer(answer) for group, answer in usual.items()}

    creations: dict[str, Any] = {}  # by operation; most steps of one create their records alike

    def line(recorded: Recorded) -> str:
        step = recorded.step
        data = to_json(replace(step, effect=Effect())) | {"status": recorded.status}
        if step.creates:
            creation = to_json(step.renamed({step.name: _THIS}))["creates"]
            if creations.setdefault(step.operation, creation) == creation:
                data["creates"] = True
        if recorded.borrows:
            data["borrows"] = True
        if recorded.consults:
            data["consults"] = True
        if answer := packers[_group(recorded.step.operation, recorded.status)].pack(_without_status(recorded.answer)):
            data["answer"] = answer
        return _compact(data)

    sequences = ["[\n" + ",\n".join(map(line, sequence)) + "\n]" for sequence in baseline.sequences]
    head = {"kind": _KIND, "format": FORMAT, "url": baseline.url, "writes": baseline.writes, "seed": baseline.seed}
    members = {
        **{key: _compact(value) for key, value in head.items()},
        "requests": _compact(baseline.requests),
        "variables": _compact(sorted(baseline.variables)),
        "operations": _compact(list(baseline.api.operations)),
        "surroundings": _by_line(asdict(baseline.surroundings)),
        "noise": _by_line(baseline.noise),
        "facts": "[" + ",\n".join(map(_compact, baseline.facts)) + "]",
        "creations": _by_line(creations),
        "usual": _by_line(usual),
        "sequences": "[\n" + ",\n".join(sequences) + "\n]",
        "document": _by_line({_relative(uri): content for uri, content in baseline.api.files.items()}),
    }
    for key in ("facts", "usual", "sequences"):
        for name, value in baseline.variables.items():
            members[key] = members[key].replace(_compact(value)[1:-1], f"${{{name}}}")
    return "{\n" + ",\n".join(f'"{key}": {text}' for key, text in members.items()) + "\n}\n"


def with_variables(baseline: Baseline, values: Mapping[str, str]) -> Baseline:
    """The baseline with the values that its `${NAME}`s have in the hints of the user's config."""
    if missing := sorted(baseline.variables.keys() - values.keys()):
        raise RestwrightError(
            f"The baseline was recorded with ${{{missing[0]}}} in a hint, and the config has no such hint.",
            "Give the config that it was recorded with.",
        )
    if not baseline.variables:
        return baseline
    text = dumps(baseline)
    for name in baseline.variables:
        text = text.replace(f"${{{name}}}", _compact(values[name])[1:-1])
    return replace(loads(text, baseline.source), variables={name: values[name] for name in baseline.variables})


def load(path: str | Path) -> Baseline:
    return loads(read_text(Path(path), "baseline", limit=2**28), str(path))


def loads(text: str, source: str = "the baseline") -> Baseline:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = "it holds a merge conflict" if "\n<<<<<<< " in text else f"it is not valid JSON ({error})"
        raise RestwrightError(f"Cannot read the baseline {source}: {problem}.", _TIP) from None
    if not isinstance(data, dict) or data.get("kind") != _KIND:
        raise RestwrightError(f"{source} is not a baseline.", "`restwright record SPEC --out FILE` writes one.")
    if data.get("format") != FORMAT:
        raise RestwrightError(f"{source} has format {data.get('format')}, which is newer.", "Upgrade restwright.")
    try:
        baseline = _baseline(data, source)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, StopIteration) as error:
        raise RestwrightError(f"The baseline {source} is damaged: {error!r}.", _TIP) from None
    if not baseline.sequences or not all(baseline.sequences):
        raise RestwrightError(f"The baseline {source} has no requests to replay.", _TIP)
    return baseline


def _baseline(data: dict[str, Any], source: str) -> Baseline:
    api = restore({_absolute(name): content for name, content in data["document"].items()}, source)
    api.operations = {name: api.operations[name] for name in data["operations"]}
    _attach_texts(api)
    packers = {group: Packer(answer) for group, answer in data["usual"].items()}

    def recorded(line: dict[str, Any]) -> Recorded:
        written = {key: value for key, value in line.items() if key not in ("status", "borrows", "consults", "answer")}
        if written.get("creates") is True:
            written["creates"] = data["creations"][written["operation"]]
        step = from_json(Step, written, source)
        step = step.renamed({_THIS: step.name}) if step.creates else step
        step.needs()  # reads its expressions
        if step.operation not in api.operations:
            raise KeyError(step.operation)
        # The file may be anyone's, so it does not say what a step does, nor to send it many times.
        copies, pause = min(max(step.copies, 1), _MOST_COPIES), min(step.pause, _LONGEST_PAUSE)
        step = replace(step, effect=Effect(), checks=[], copies=copies, pause=pause)
        answer = packers[_group(step.operation, line["status"])].unpack(line.get("answer", {}))
        found = Recorded.of(step, line["status"], bool(line.get("borrows")), answer)
        return replace(found, consults=bool(line.get("consults")))

    return Baseline(
        api=api,
        url=str(data["url"]),
        sequences=[[recorded(line) for line in sequence] for sequence in data["sequences"]],
        surroundings=from_json(Surroundings, data["surroundings"], source),
        noise={str(operation): list(found) for operation, found in data["noise"].items()},
        facts=list(data["facts"]),
        writes={mode: mode for mode in ("none", "own", "any")}[data["writes"]],
        seed=int(data["seed"]),
        requests=int(data["requests"]),
        variables={str(name): f"${{{name}}}" for name in data["variables"]},
        source=source,
    )


def _group(operation: str, status: int | str) -> str:
    return f"{operation} {status}"


def _without_status(answer: Answer) -> Answer:
    return {place: expected for place, expected in answer.items() if place != places.STATUS}


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def _by_line(members: dict[str, Any]) -> str:
    return "{" + ",".join(f"\n{_compact(key)}: {_compact(value)}" for key, value in members.items()) + "}"


def _relative(uri: str) -> str:
    """No folder of the machine that recorded it, and no query, which may hold a key."""
    parts = urlsplit(uri)
    if parts.scheme == "file":
        return quote(Path(os.path.relpath(url2pathname(parts.path))).as_posix())
    return urlunsplit(parts._replace(query=""))


def _absolute(name: str) -> str:
    return name if "://" in name else Path(os.path.abspath(url2pathname(name))).as_uri()


def _attach_texts(api: Api) -> None:
    """Where the checkout still has the document, findings can point at its lines."""
    for uri in api.files:
        path = Path(url2pathname(urlsplit(uri).path))
        if uri.startswith("file:") and path.is_relative_to(Path.cwd()) and path.is_file():
            api.texts[uri] = path.read_text("utf-8", errors="replace")
