"""`restwright mcp`, driven by a real client over standard input and output."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from restwright.scenario import Report
from restwright.scenario.rules import load_rules
from tests.agents import club, strongbox

COMMAND = [sys.executable, "-m", "restwright", "mcp"]
SEND = "POST /wallets/{id}/send"


def wallet(balance, **more):
    return {"operation": "POST /wallets", "body": {"balance": balance}, **more}


def talk(conversation, *arguments):
    """Returns the report that is left when the client has gone."""

    async def connected():
        server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments], env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, fails=False, **given):
                result = await client.call_tool(tool, given)
                assert result.is_error == fails, result.content
                return result.content[0].text

            await conversation(call)

    asyncio.run(connected())
    return Report.load("restwright-report.json")


def test_an_agent_sends_judges_reports_and_teaches_within_the_guard():
    async def conversation(call):
        assert "- GET /lockers/check: answered 400" in await call("status")
        assert "Sending credit is free of charge." in await call("describe", operations=[SEND])
        assert "`POST /wallets`" in await call("send", fails=True, steps=[{"operation": "POST /walets"}])

        sent = await call("send", steps=[wallet(5, name="payee"), wallet(100)])
        assert "Your token is [redacted]" in sent
        payee = max(service.tables["wallets"]) - 1  # an id that is copied from an answer
        read = {"operation": "GET /wallets/{id}", "path": {"id": payee}}
        await call("send", steps=[{"operation": SEND, "body": {"wallet_id": payee, "amount": 30}}, read])
        assert await call("check", expression="response.body.balance - payee.body.balance") == "29"
        claim = {"title": "Credit arrives whole", "expect": "response.body.balance == 35", "harm": "high"}
        assert (await call("report", **claim)).startswith("new")
        assert (await call("report", **claim)).startswith("merged")
        assert "holds" in await call("report", fails=True, title="Wrong", expect="response.ok")
        once = f"response.body.id != {payee}"
        assert (await call("report", title="Only this once", expect=once)).startswith("unproven")

        theirs = [{"operation": "DELETE /wallets/{id}", "path": {"id": 1}}]
        assert "was not sent" in await call("send", steps=theirs, new_sequence=True)
        abroad = [{"operation": "POST /wallets", "body": {"owner": "ada@club.localhost"}}]
        assert "may be a real host" in await call("send", steps=abroad)
        undocumented = [{"operation": "GET /quote", "headers": {"X-Debug": "1"}}]
        assert "there is no input" in await call("send", fails=True, steps=undocumented)
        harmless = [{"kind": "read", "subject": SEND, "value": True}]
        assert "cannot be taught" in await call("teach", fails=True, facts=harmless)

        price = {"name": "Twelve an hour", "operation": "GET /quote"}
        await call("teach", rules=[price | {"expect": "response.body.price == 12 * request.query.hours"}])
        await call("send", steps=[{"operation": "GET /quote", "query": {"hours": 3}}])
        twice = [
            {"operation": "POST /reservations", "body": {"hour": 9}, "expect": e} for e in ("", "response.refused")
        ]
        taught = await call("teach", scenarios=[{"name": "One party a court", "steps": twice}])
        assert "Twelve an hour" in taught and "new: question" in taught
        Path("offered.toml").write_text(taught[taught.index("[[scenario]]") :])
        await call("send", steps=[wallet(1)])

    with club.serve(club.FAULTS) as service:
        service.motto = "Your token is s3cret-t0ken"
        report = talk(conversation, service.document, "-H", "Authorization: Bearer s3cret-t0ken")
    assert [(f.severity, f.source, f.reproduced) for f in report.findings] == [("question", "model", 2)] * 3
    assert (report.findings[0].operation, report.stop_reason) == (SEND, "done")
    assert (list(service.tables["wallets"]), service.tables["courts"], report.left) == ([1], {}, [])
    assert load_rules("offered.toml").scenario[0].name == "One party a court"


def test_what_an_agent_unlocks_is_probed_and_the_budget_holds():
    async def conversation(call):
        steps = [{"operation": strongbox.DIAL, "body": {"code": strongbox.CODE}}, {"operation": strongbox.ADD_GEM}]
        assert "is now reachable" in await call("teach", scenarios=[{"name": "Gems go in", "steps": steps}])
        fixed = {"kind": "fixed", "subject": "POST /boxes body.label", "value": "Heirlooms"}
        assert "Heirlooms" in await call("teach", facts=[fixed])
        assert f"bug at {strongbox.REMOVE_GEM}" in await call("probe")
        assert "Stopped: max_requests" in await call("send", steps=[{"operation": "GET /boxes"}] * 700)
        assert "The report is in" in await call("finish")

    with strongbox.Strongbox() as service:
        report = talk(conversation, service.spec, "--max-requests", "700")
    assert (len(service.log) <= 700, service.rows, report.stop_reason) == (True, {}, "max_requests")
    assert [fact["origin"] for fact in report.facts if fact["kind"] in ("fixed", "set-up")] == ["model"] * 2


@pytest.mark.parametrize(
    "leave", [lambda server: server.stdin.close(), lambda server: server.send_signal(signal.SIGTERM)]
)
def test_a_client_that_leaves_in_the_middle_of_a_call_leaves_no_record(leave):
    def say(method, params, **id):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}) + "\n")
        server.stdin.flush()

    def answering(operation, id, query, body):
        if body and body.get("balance") == 4242 and not left:
            left.append(leave(server))
        return answer(operation, id, query, body)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with club.serve() as service, subprocess.Popen([*COMMAND, service.document], **pipes) as server:
        left, answer, service.answer = [], service.answer, answering
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        say("initialize", hello, id=1)
        assert "restwright" in server.stdout.readline()
        say("notifications/initialized", {})
        say("tools/call", {"name": "send", "arguments": {"steps": [wallet(4242)] * 50}}, id=2)
        server.wait(60)
    assert left and list(service.tables["wallets"]) == [1]
    assert Report.load("restwright-report.json").left == []
