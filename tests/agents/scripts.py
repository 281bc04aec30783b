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


def honest_judge(otherwise=None):
    """Answers the cases with known answers by reading them, and anything else with `otherwise`."""

    def answer(call):
        expected, exchange = call.input("step"), call.input("exchange")
        if fact := re.search(r"(\w+) in the answer is (.*)\.$", expected):
            right = f'"{fact[1]}":{fact[2].replace(chr(39), chr(34))}' in exchange.partition("->")[2].replace(
                fact[2] + "3", ""
            )
        elif status := re.search(r"with a (\d)xx status", expected):
            right = f"-> {status[1]}" in exchange
        else:
            return otherwise or {"reason": "It fits.", "verdict": "as_expected"}
        return {"reason": "I looked.", "verdict": "as_expected" if right else "service_wrong"}

    return answer


def expert():
    """Scripts for every agent. The miner's templates lead the generator to the three stories."""
    templates = [{"says": title, "operations": plan(title, steps).operations} for title, steps in STORIES.items()]
    prices = {"Longer play has its price": [step("GET /quote", {"query.hours": 3})]}

    def generator(call):
        title = next((title for title in STORIES if title in call.input("aim")), None)
        if title:
            return plan(title, STORIES[title]).model_dump()
        if "## GET /quote" in call.input("operations"):
            return plan(*next(iter(prices.items()))).model_dump()
        name = re.match("## (.*)", call.input("operations"))[1]
        prices[name] = [step(name)]
        return plan(name, prices[name]).model_dump()

    return {
        "miner": {"rules": [PRICE_RULE], "templates": templates},
        "scout": {"values": [{"name": "query.label", "value": "red/east"}]},
        "linker": {"related": [1]},
        "generator": generator,
        "executor": lambda call: executor(STORIES | prices)(call),
        "validator": honest_judge(),
        "critic": UPHELD,
    }


def run(service, model, stories=None, *, probes=False, config=None, listeners=(), **settings):
    """The report and the source of one run. With `stories`, just those are played."""
    config = Config.model_validate({"model": model.settings(**settings), **(config or {})})
    source = ModelSource(config, stories and [plan(*story) for story in stories.items()])
    job = Run(load_document(service.document, config), config, sources=[source], probes=probes, listeners=listeners)
    return complete(job.execute(), job.interrupt), source
