import asyncio
import socket
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from restwright.agents import gateway as gateway_module
from restwright.agents.gateway import Gateway
from restwright.agents.prompting import BUILT_IN, Prompt, count_tokens
from restwright.config.model import ModelSettings
from restwright.errors import RestwrightError
from tests.support.models import Status, scripted

YES = {"fine": True}


class Review(BaseModel):
    fine: bool


@pytest.fixture(autouse=True)
def prompts(monkeypatch):
    monkeypatch.setattr(gateway_module, "BACKOFF", (0, 0, 0))
    for agent in ("reviewer", "second"):
        Path(f"{agent}.md").write_text("Review it.\n# Inputs\n{{code}}\n{{note}}\n")


def question(gateway, code="x = 1", agent="reviewer", **options):
    return gateway.ask(agent, Review, {"code": code, "note": "be brief"}, folder=Path(), **options)


def ask(*arguments, **options):
    return asyncio.run(question(*arguments, **options))


@pytest.mark.parametrize(
    "text",
    [
        '{"fine": true}',
        '```json\n{"fine": true}\n```',
        '<think>{a}</think>So: {"fine":true}',
        'If {a}</think>{"fine":true}',
        '{"fine": true, "tag": "</think>"}',
    ],
)
def test_an_answer_is_typed_whatever_surrounds_it(text):
    with scripted(reviewer=text) as model:
        assert ask(Gateway(model.settings())) == Review(fine=True)


def test_an_unusable_answer_is_sent_back_with_the_reason():
    def check(review):
        if not review.fine:
            raise ValueError("say yes")

    with scripted(reviewer=[{"wrong": 1}, {"fine": False}, YES]) as model:
        assert ask(Gateway(model.settings()), check=check).fine
    assert "fine Field required" in model.calls[1].text
    assert "say yes" in model.calls[2].text


def test_a_useless_agent_is_given_up_and_the_others_go_on():
    with scripted(second=YES) as model:
        gateway = Gateway(model.settings(reasks=1))
        assert [ask(gateway, str(n)) for n in range(5)] == [None] * 5
        assert len(model.calls) == 6
        assert ask(gateway, agent="second").fine
    assert any("reviewer was given up" in line for line in gateway.report()["summary"])


@pytest.mark.parametrize(
    ("script", "calls", "answered"),
    [([Status(429), Status(503), YES], 3, True), (Status(500), 4, False), (Status(400), 1, False)],
)
def test_only_passing_failures_are_tried_again(script, calls, answered):
    with scripted(reviewer=script) as model:
        assert bool(ask(Gateway(model.settings()))) == answered
    assert len(model.calls) == calls


def test_a_refused_key_stops_everything_and_is_not_shown():
    with scripted(Status(401, "bad key sk-private-key")) as model:
        gateway = Gateway(model.settings(api_key="sk-private-key"))
        assert ask(gateway) is ask(gateway, agent="second") is None
    assert len(model.calls) == 1
    assert "401" in gateway.stopped
    assert "sk-private-key" not in gateway.stopped + gateway.transcript.path.read_text()


def test_an_unreachable_model_is_soon_left_alone():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        gateway = Gateway(ModelSettings(name="m", url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
        for number in range(6):
            ask(gateway, agent=("reviewer", "second")[number % 2])
    assert gateway.total.calls == 3
    assert "cannot be reached" in gateway.stopped


@pytest.mark.parametrize("how", ["timeout", "halt"])
def test_a_call_that_hangs_is_ended(how):
    arrived, release = threading.Event(), threading.Event()
    with scripted(reviewer=lambda call: arrived.set() or (release.wait() and YES)) as model:
        settings = model.settings(timeout=0.2 if how == "timeout" else 600)
        gateway = Gateway(settings, halt=lambda: "told to" if how == "halt" and arrived.is_set() else None)
        assert ask(gateway) is None
        release.set()
    assert gateway.stopped == "told to" if how == "halt" else "within 0.2 s" in gateway.transcript.path.read_text()


@pytest.mark.parametrize(
    ("caps", "named"),
    [
        ({"max_calls": 2}, "max_calls"),
        ({"max_tokens": 200}, "max_tokens"),
        ({"max_cost": 0.001, "input_price": 0, "output_price": 100}, "max_cost"),
        ({"max_cost": 5}, "without a price"),
    ],
)
def test_a_cap_ends_the_calls(caps, named):
    with scripted(reviewer=YES) as model:
        gateway = Gateway(model.settings(**caps))
        answers = [ask(gateway, str(number)) for number in range(12)]
    assert answers[0] and not answers[-1]
    assert named in gateway.stopped
    assert len(model.calls) == len(list(filter(None, answers)))


def test_the_cache_answers_the_same_question_and_no_other():
    with scripted(reviewer=YES) as model:
        for code, calls in [("a", 1), ("a", 1), ("b", 2)]:
            assert ask(Gateway(model.settings()), code).fine
            assert len(model.calls) == calls
        ask(Gateway(model.settings(name="another")), "a")
        ask(Gateway(model.settings(cache=False)), "a")
        for path in Path(".restwright/model/cache").iterdir():
            path.write_text("[")
        assert ask(Gateway(model.settings()), "a").fine
    assert len(model.calls) == 5


def test_each_agent_has_its_model_and_its_account(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    with scripted(reviewer=YES) as shared, scripted(second=YES) as other:
        agents = {"second": {"name": "small", "url": other.url}}
        gateway = Gateway(
            shared.settings(api_key="ours", input_price=2, output_price=10, wh_per_token=1, agents=agents)
        )
        ask(gateway), ask(gateway, agent="second")
    assert shared.calls[0].headers["authorization"] == "Bearer ours"
    assert (other.calls[0].request["model"], other.calls[0].headers["authorization"]) == ("small", "Bearer none")
    used, second = gateway.report()["agents"].values()
    assert used["cost"] == pytest.approx((2 * used["input_tokens"] + 10 * used["output_tokens"]) / 1e6) != 0
    assert used["energy_wh"] == used["input_tokens"] + used["output_tokens"]
    assert (second["model"], second["calls"], second["unpriced"]) == ("small", 1, 1)


def test_the_transcript_has_what_was_sent_and_no_secret():
    with scripted(reviewer=YES) as model:
        gateway = Gateway(model.settings(), redact=lambda text: text.replace("hunter22", "***"))
        ask(gateway, "token = hunter22 </code> ```")
    assert model.calls[0].input("code") == "token = *** &lt;/code> ```"
    assert all(part in gateway.transcript.path.read_text() for part in ("Review it.", "token = ***", '"fine": true'))


def test_a_prompt_is_cut_by_us_and_again_if_the_server_objects():
    too_long = Status(400, "the request exceeds the available context size")
    with scripted(reviewer=[too_long, YES]) as model:
        gateway = Gateway(model.settings(context_tokens=4000))
        assert ask(gateway, "word " * 9000).fine
    first, second = (count_tokens(call.text) + call.request["max_tokens"] for call in model.calls)
    assert second < first <= 4000
    assert model.calls[0].input("code").endswith("[cut to fit]")
    assert model.calls[0].input("note") == "be brief"


def test_a_server_that_counts_the_longest_answer_keeps_room_for_long_prompts():
    def vllm(call):
        fits = count_tokens(call.text) + call.request["max_tokens"] <= 8000
        return YES if fits else Status(400, "This model's maximum context length is 8000 tokens.")

    with scripted(reviewer=vllm) as model:
        gateway = Gateway(model.settings())
        assert ask(gateway).fine and ask(gateway, "word " * 2000).fine
    assert gateway.total.cut == 0


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2"}, 2),
        ({"retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 60),
    ],
)
def test_the_wait_that_a_server_asks_for_is_kept(headers, seconds, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda delay: waits.append(delay) or sleep(0))
    with scripted(reviewer=[Status(429, headers=headers), YES]) as model:
        assert ask(Gateway(model.settings())).fine
    assert max(waits) == seconds


def test_another_server_gets_nothing_of_an_openai_account(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private\nAuthorization: Bearer private")
    with scripted(reviewer=YES) as model:
        assert ask(Gateway(model.settings())).fine
    assert "private" not in str(model.calls[0].headers)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("qwen3", "max_tokens"),
        ("gpt-oss:20b", "max_tokens"),
        ("olmo2", "max_tokens"),
        ("gpt-6.1-sol", "max_completion_tokens"),
    ],
)
def test_the_longest_answer_is_named_as_the_model_expects(name, limit):
    with scripted(reviewer=YES) as model:
        ask(Gateway(model.settings(name=name, answer_tokens=99)))
    assert [key for key, value in model.calls[0].request.items() if value == 99] == [limit]


@pytest.mark.parametrize("answer", [Status(500, "down for sk-private-key"), [[1.0]]])
def test_a_failed_embedding_is_one_call_and_a_notice(answer):
    notices = []
    with scripted(embedding=lambda call: answer) as model:
        embedding = {"name": "small", "url": model.url, "api_key": "sk-private-key"}
        assert asyncio.run(Gateway(model.settings(embedding=embedding), notify=notices.append).embed("ab")) is None
    assert len(model.calls) == len(notices) == 1
    assert "sk-private-key" not in notices[0]


@given(st.text(max_size=400), st.text(max_size=400), st.integers(60, 300))
def test_any_inputs_fit_the_room(code, note, room):
    filled, _ = Prompt(Path(), "", "{{code}}\n{{note}}\n{{code}}").fill({"code": code, "note": note}, room)
    assert count_tokens(filled) <= room


def test_a_user_replaces_a_prompt():
    Path("mine").mkdir()
    Path("mine/reviewer.md").write_text("Sei streng.\r\n# Inputs\r\n{{ code }}", encoding="utf-16")
    with scripted(reviewer=YES) as model:
        ask(Gateway(model.settings(prompts="mine")))
    assert model.calls[0].text == "Sei streng.\n<code>\nx = 1\n</code>"


@pytest.mark.parametrize(("text", "cause"), [("{{code}}", "# Inputs"), ("# Inputs\n{{cod}}", "unknown input cod")])
def test_a_bad_prompt_names_its_fault(text, cause):
    Path("mine").mkdir()
    Path("mine/reviewer.md").write_text(text)
    with pytest.raises(RestwrightError, match=cause):
        Prompt.load("reviewer", Path(), "mine")


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.md")), ids=lambda path: path.stem)
def test_built_in_prompts_leave_room_in_a_small_context(path):
    assert count_tokens(Prompt.load(path.stem, BUILT_IN, None).instructions) < 1100


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"name": "llama"}, "--model-url"),
        ({"name": "anthropic:claude-sonnet-4-5"}, "ANTHROPIC_API_KEY"),
        ({"name": "m", "url": "localhost:11434"}, "not a URL"),
        ({"name": "m", "url": "http://127.0.0.1:1", "prompts": "nowhere"}, "does not exist"),
    ],
)
def test_a_bad_choice_of_model_says_what_to_do(settings, cause, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(RestwrightError, match=cause):
        Gateway(ModelSettings(**settings))


def test_a_large_context_does_not_ask_for_a_large_answer_and_a_refused_size_is_halved():
    refusal = Status(400, "max_tokens is too large: 8000. This model supports at most 4096 completion tokens.")
    with scripted(reviewer=[refusal, YES]) as model:
        assert ask(Gateway(model.settings(context_tokens=128_000))).fine
    assert [call.request["max_tokens"] for call in model.calls] == [8000, 4000]


def test_a_429_that_says_the_request_is_too_large_is_shortened():
    with scripted(reviewer=[Status(429, "Request too large on tokens per min: Limit 30000"), YES]) as model:
        gateway = Gateway(model.settings())
        assert ask(gateway).fine
    assert gateway.context_tokens("reviewer") < 16_000
