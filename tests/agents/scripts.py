"""What a model that understood the club would answer. It knows the rules of the domain, and nothing of the faults."""

import json
import re

from restwright.agents.plans import Plan
from restwright.agents.source import ModelSource
from restwright.api import complete
from restwright.config import Config
from restwright.engine import Run
from restwright.engine.document import load_document


def step(operation, values=None, *checks, refused=False, quote="", **order):
    """A step of a plan, with the order that the scripted executor gives for it."""
    pairs = [{"name": name, "value": v if isinstance(v, str) else json.dumps(v)} for name, v in (values or {}).items()]
    claims = [{"says": f"It holds that {check}", "expect": check, "quote": quote} for check in checks]
    prose = {"operation": operation, "description": "Do it.", "expected": "It is as it should be.", "refused": refused}
    return prose, {"values": pairs, "checks": claims, "refused": refused, **order}


def wallet(balance):
    return step("POST /wallets", {"body.owner": "=unique('ada??????')", "body.balance": balance})


def send(amount, **more):
    values = {"path.id": "=step1.body.id", "body.wallet_id": "=step2.body.id", "body.amount": amount}
    return step("POST /wallets/{id}/send", values, **more)


def read_wallet(number, *checks, **more):
    return step("GET /wallets/{id}", {"path.id": f"=step{number}.body.id"}, *checks, **more)


def reserve(hour, **more):
    return step("POST /reservations", {"body.hour": hour}, **more)


CONSERVED = "Credit that is sent arrives"
OVERDRAWN = "A wallet cannot be overdrawn"
TAKEN = "A court is reserved once an hour"
STORIES = {
    CONSERVED: [
        wallet(100),
        wallet(5),
        send(30),
        read_wallet(1, "response.body.balance == 70"),
        read_wallet(2, "response.body.balance == step2.body.balance + 30", quote="Sending credit is free of charge."),
    ],
    OVERDRAWN: [
        wallet(10),
        wallet(0),
        send(11, refused=True, subject="amount"),
        read_wallet(1, "response.body.balance == 10"),
    ],
    TAKEN: [step("POST /courts"), reserve(9), reserve(10), reserve(9, refused=True, subject="hour")],
}
OVERDRAWING = [send(71, refused=True, subject="amount")]
PRICE_RULE = {
    "says": "An hour costs twelve credits",
    "operation": "GET /quote",
    "expect": "response.body.price == 12 * request.query.hours",
    "quote": "Each hour of play costs twelve credits.",
}
UPHELD = {"argument": "Nothing explains it.", "verdict": "service_wrong"}


def plan(title, steps):
    return Plan(title=title, steps=[prose for prose, _ in steps])


def executor(stories):
    def answer(call):
        steps = stories[call.input("plan")]
        return {
            "requests": [
                steps[int(n) - 1][1] | {"step": int(n)} for n in re.findall(r"(?m)^step(\d+):", call.input("steps"))
            ]
        }

    return answer


def judgement(number, verdict, reason="I looked.", **more):
    return {"step": number, "reason": reason, "verdict": verdict, **more}


def honest_judge(*judgements, exam=(2, 5, 6)):
    """Blames the steps in `exam` when it is examined, and gives these judgements of any plan."""

    def answer(call):
        examined = call.input("service") == "Polls."
        return {"judgements": [judgement(n, "service_wrong") for n in exam] if examined else list(judgements)}

    return answer


def expert():
    """Scripts for every agent. The miner's templates lead the generator to the three stories."""
    templates = [{"says": title, "operations": plan(title, steps).operations} for title, steps in STORIES.items()]
    known = {}

    def generator(call):
        titles = [title for title in STORIES if title in call.input("aim")]
        if titles:
            known[titles[0]] = STORIES[titles[0]] if len(titles) == 1 else STORIES[CONSERVED] + OVERDRAWING
            return plan(titles[0], known[titles[0]]).model_dump()
        name = re.search(r"[A-Z]+ /[\w/{}]*", call.input("aim"))[0]
        known[name] = [step(name, {"query.hours": 3} if name == "GET /quote" else {})]
        return plan(name, known[name]).model_dump()

    return {
        "miner": {"rules": [PRICE_RULE], "templates": templates},
        "scout": {"values": [{"name": "query.label", "value": "red/east"}]},
        "linker": {"related": [1]},
        "generator": generator,
        "executor": executor(known),
        "validator": honest_judge(),
        "critic": UPHELD,
    }


def run(service, model, stories=None, *, probes=False, config=None, listeners=(), **settings):
    """The report and the source of one run. With `stories`, just those are played."""
    quick = {"explore": False, "exclude": ["/lockers"] if stories else []}  # discovery would search long for a label
    config = Config.model_validate({"model": model.settings(**settings), **quick, **(config or {})})
    source = ModelSource(config, stories and [plan(*story) for story in stories.items()])
    job = Run(load_document(service.document, config), config, sources=[source], probes=probes, listeners=listeners)
    return complete(job.execute(), job.interrupt), source
