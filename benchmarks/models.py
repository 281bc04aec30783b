"""Measures what a model finds and what it costs, on a service with planted domain faults.

    python -m benchmarks.models --model openai:gpt-6.1-sol --seeds 3 --variant default --variant no-values

No one labels the findings. Each question is replayed: it is false if it also fails on the correct service, and it
finds a fault if it fails on a service that has that fault alone.
"""

import argparse
import asyncio
import json
import tempfile
from dataclasses import replace
from pathlib import Path

from restwright.api import run_with
from restwright.config import Config, load_config
from restwright.engine.replay import replay
from restwright.errors import RestwrightError
from tests.agents import club

VARIANTS = {
    "default": {},
    "no-values": {"use_values": False},
    "no-reflections": {"use_reflections": False},
    "no-miner": {"mine_rules": False},
    "no-judge": {"judge": "never"},
    "every-step": {"judge": "every-step"},
}
COLUMNS = [
    "variant",
    "seed",
    "service",
    "found",
    "questions",
    "false",
    "bugs",
    "plans",
    "finished",
    "requests",
    "calls",
    "tokens",
    "seconds",
    "cost",
]


def still_failing(report, findings, faults):
    with club.serve(faults) as service:
        results = asyncio.run(replay(replace(report, url=service.url), findings, Config()))
    return {result.finding.id for result in results if result.result == "still fails"}


def measure(config, faults):
    with club.serve(faults) as service:
        report = run_with(service.document, config)
    questions = [finding for finding in report.findings if finding.source == "model" and finding.severity == "question"]
    false = still_failing(report, questions, ()) if faults else {question.id for question in questions}
    exposing = {fault: still_failing(report, questions, [fault]) - false for fault in faults}
    return {
        "found": sorted(fault for fault, ids in exposing.items() if ids),
        "questions": len(questions),
        "false": len(questions) - len(set().union(*exposing.values())),
        "bugs": sum(finding.severity == "bug" for finding in report.findings),
        "plans": len(report.model["plans"]),
        "finished": sum(plan["finished"] for plan in report.model["plans"]),
        "requests": report.requests,
        "calls": report.model["calls"],
        "tokens": report.model["input_tokens"] + report.model["output_tokens"],
        "seconds": round(report.seconds),
        "cost": "unknown" if report.model["unpriced"] else round(report.model["cost"], 4),
        "model": report.model,
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--model-url")
    parser.add_argument("--config", help="a file whose [model] table sets caps, prices and the rest")
    parser.add_argument("--variant", action="append", choices=VARIANTS, help="by default, all")
    parser.add_argument("--service", action="append", choices=["faulty", "correct"], help="by default, both")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--max-time", type=float, help="seconds for each run")
    parser.add_argument("--json", type=Path, help="also write the rows, with each run's full account")
    options = parser.parse_args(arguments)
    base = load_config(options.config).with_model(options.model, options.model_url).model
    if not base.name:
        parser.error("name a model with --model")
    folder, rows = Path(tempfile.mkdtemp(prefix="restwright-models-")), []
    no_rules = folder / "rules.toml"
    no_rules.write_text("format = 1\n")
    print(f"{base.name}; {len(club.FAULTS)} planted faults; transcripts in {folder}\n")
    print("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    for variant in options.variant or VARIANTS:
        for seed in range(1, options.seeds + 1):
            for service in options.service or ("faulty", "correct"):
                # A folder of its own: no run may profit from another's cache or memory.
                own = folder / f"{variant}-{seed}-{service}"
                model = base.model_copy(update=VARIANTS[variant] | {"folder": str(own)})
                config = Config(model=model, seed=seed, max_time=options.max_time, rules=str(no_rules), explore=False)
                row = {"variant": variant, "seed": seed, "service": service}
                rows.append(row := row | measure(config, club.FAULTS if service == "faulty" else ()))
                cells = (len(row[name]) if name == "found" else row[name] for name in COLUMNS)
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)
                if options.json:
                    options.json.write_text(json.dumps({"format": 1, "rows": rows}, indent=1))
    return rows


if __name__ == "__main__":
    try:
        main()
    except RestwrightError as error:
        raise SystemExit(str(error)) from None
