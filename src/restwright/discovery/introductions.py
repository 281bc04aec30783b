"""What is asked of a service before anything else: how it refuses, and who the testers are."""

from collections import Counter
from typing import Any

from restwright.discovery.client import Client
from restwright.facts import SERVICE, Fact
from restwright.facts.structure import SUCCESS
from restwright.readers.keys import key_places, part_at, record_place
from restwright.readers.refusals import success_flag
from restwright.readers.resources import shows_the_caller
from restwright.runner import Episode, Outcome
from restwright.scenario import ref
from restwright.spec import Operation, Schema

_LONGEST_MARK = 12


def learn_success_mark(client: Client) -> Episode[None]:
    """Some services answer 200 to everything. Ask for a record that cannot exist, and see how that answer differs."""
    graph = client.graph
    if client.facts.best(SUCCESS, SERVICE):
        return
    shared = _envelope_fields(client)
    flag = success_flag([name for name, schema in shared.items() if schema.type == "boolean"])
    if flag:
        client.facts.add(Fact(SUCCESS, SERVICE, {"at": [flag], "value": True}, "name", "Most answers have that flag."))
        return
    plain = [op for op in graph.operations.values() if op.method == "GET" and not _required(op)]
    items = [r.read for r in graph.resources if r.read and len(_required(r.read)) == 1 and r.creators]
    if not plain or not items or ("404" in items[0].responses and len(shared) < 2):
        return
    ghost = client.blank(items[0], stem="absent")
    is_number = _required(items[0])[0].type == "integer"
    ghost.set(("path", items[0].variables[0]), ref("int(unique('2########'))" if is_number else "unique()"))
    refused = yield ghost.step
    if not refused.ok or not isinstance(refused.body, dict):
        return
    served = []
    for operation in plain[:2]:
        served.append((yield client.blank(operation).step))
    mark = _distinguishing_mark(refused, [answer for answer in served if answer.ok])
    if mark:
        client.facts.confirm(SUCCESS, SERVICE, mark, f"{items[0].name} answered 200 otherwise for an absent record.")


def _required(operation: Operation) -> list[Schema]:
    return [parameter.schema for parameter in operation.parameters if parameter.required]


def _envelope_fields(client: Client) -> dict[str, Schema]:
    """Those that nearly all documented answers have."""
    answers = [op.returns.properties for op in client.graph.operations.values() if op.returns.properties]
    counts = Counter(name for answer in answers for name in answer)
    schemas = {name: schema for answer in answers for name, schema in answer.items()}
    return {name: schemas[name] for name, count in counts.items() if count >= max(0.8 * len(answers), 2)}


def _distinguishing_mark(refused: Outcome, served: list[Outcome]) -> dict[str, Any] | None:
    """A flag or a code that all answers have, and in which only the refusal differs."""
    marks = []
    for name, value in refused.body.items():
        usual = [part_at(answer.body, (name,)) for answer in served]
        is_small = type(value) in (bool, int, str) and usual and len(str(usual[0])) <= _LONGEST_MARK
        if is_small and type(usual[0]) is type(value) and all(other == usual[0] != value for other in usual):
            marks.append({"at": [name], "value": usual[0]})
    return min(marks, key=lambda mark: (bool, int, str).index(type(mark["value"])), default=None)


def meet_the_testers(client: Client, logins: set[str]) -> Episode[None]:
    """Adds the names and ids under which the service knows them to `logins`."""
    asking = sorted(filter(shows_the_caller, client.graph.operations.values()), key=lambda op: len(op.path))
    for operation in asking[:1]:
        for role in [role for role in client.roles if role in ("first", "second")]:
            profile = yield from client.call(operation, user=role, stem="profile")
            record = part_at(profile.body, record_place(profile.body, "user")) if profile and profile.ok else None
            if profile and isinstance(record, dict):
                profile.kept = True
                client.memory.profiles[role] = profile
                client.memory.lasting_answers[operation, role] = profile
                logins |= {str(part_at(record, place)) for place in key_places(record, "id", "user", Schema())}
