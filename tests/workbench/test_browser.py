"""The workbench in real Chromium."""

import codecs
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from restwright.demo.service import DOCUMENT
from restwright.suites.running import run_pytest
from restwright.workbench.web.security import MAX_UPLOAD
from tests.support.plain_server import plain_server
from tests.workbench.support import CREDENTIALS, PATIENCE, USERS, own_script, workbench


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One that starts empty."""
    with workbench(tmp_path_factory.mktemp("workbench")) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, ignore_default_args=["--disable-back-forward-cache"])


@pytest.fixture
def page(browser, server):
    """It fails the test on any error of a script or breach of the CSP."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        page.goto(server.link)
        yield page
    provoked = r"status of (401|409|413|422)|net::ERR_(SOCKET|CONNECTION|EMPTY)"  # refusals, and a restart
    assert [error for error in errors if not re.search(provoked, error)] == []


def press(where, name):
    where.get_by_role("button", name=name).first.click()


def visit(page, name):
    page.locator("#tree").get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def test_from_an_empty_workbench_to_a_downloaded_suite_that_passes(page, faulty_demo):
    expect(page.get_by_role("heading", level=1)).to_have_text("Welcome to the workbench")
    assert "token" not in page.url
    page.get_by_label("Document address").fill(faulty_demo.document)
    for row, user in zip(page.locator("[data-item]").all(), USERS, strict=True):
        row.get_by_label("Name").fill(user["name"])
        row.get_by_label("Environment variable").fill(user["variable"])
    page.get_by_text("More", exact=True).click()
    page.get_by_label("Further settings").fill("exclude = ['/cancel', '/confirm', '^PUT', '^GET /(rooms|bookings)$']")
    press(page, "Create project")
    expect(page.get_by_role("heading", level=1)).to_have_text("Guest house")
    page.get_by_role("link", name="Download suite").click()
    expect(page.locator("#toast")).to_contain_text("No script is accepted yet")

    press(page, "Generate scenarios")
    expect(page.locator(".stages li").first).to_contain_class("done")
    page.get_by_role("link", name="Review scenarios").click()
    page.wait_for_load_state()
    rows = page.locator(".task")
    for key in "jr":
        page.keyboard.press(key)
    expect(rows.nth(0).locator("h3")).to_have_css("text-decoration-line", "line-through")
    page.keyboard.press("r")
    expect(rows.nth(1)).to_contain_class("rejected")
    press(rows.nth(1), "Accept")
    expect(rows.nth(1)).to_contain_class("accepted")
    for key in "jxjxa":
        page.keyboard.press(key)
    expect(page.locator(".task.accepted")).to_have_count(3)
    press(page, "Accept all")
    expect(page.locator(".task.proposed")).to_have_count(0)
    press(page, "Generate scripts")
    visit(page, "Overview")
    expect(page.locator(".stages li").nth(2)).to_contain_class("done")

    visit(page, "Scripts")
    rows.first.get_by_role("link").click()
    page.wait_for_load_state()
    page.keyboard.press("e")
    page.keyboard.press("Control+End")
    page.keyboard.press("Tab")
    page.keyboard.type("assert 1 + 1 == 3")
    press(page.get_by_role("dialog"), "Save")
    expect(page.locator(".diff .added")).to_have_text("+    assert 1 + 1 == 3")
    page.keyboard.press("g")
    expect(page.locator(".output")).to_contain_text("assert (1 + 1) == 3")
    expect(page.locator(".exchange").first).to_contain_text("20")
    page.once("dialog", lambda question: question.accept())
    press(page, "Restore the original")
    expect(page.locator(".diff")).to_have_count(0)

    visit(page, "Scripts")
    expect(page.locator("#main")).to_contain_text("“Writes: own” does not bind scripts")
    press(page, "Accept all")
    press(page, "Run accepted scripts")
    expect(page.locator(".figure", has_text="Executed")).to_contain_text("100%")
    expect(page.locator(".figure.bad")).to_have_count(0)

    visit(page, "Findings")
    press(rows.last, "Dismiss")
    page.get_by_label("Why is this not a fault?").fill("By design.")
    page.keyboard.press("Control+Enter")
    expect(rows.last).to_contain_class("dismissed")
    page.get_by_role("link", name="does not read back").click()
    expect(page.locator(".verdict")).to_contain_text("Expected")
    press(page, "Accept as a rule")
    expect(page.locator("h1")).to_contain_class("accepted")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download suite").click()
    zipfile.ZipFile(download.value.path()).extractall()
    finished = run_pytest(["."], Path("suite"), CREDENTIALS | {"API_URL": faulty_demo.url})
    verdicts = [result.verdict for result in finished.results]
    assert finished.status == 0, finished.output
    assert verdicts.count("passed") >= 10 and verdicts.count("xfailed") >= 3
    rules = Path("suite/restwright-rules.toml").read_text()
    assert "[[accepted]]" in rules and "By design." in rules


def test_a_conflict_shows_the_other_change_and_lets_the_user_keep_theirs(page, server):
    project = server.project(DOCUMENT, url="http://127.0.0.1:8000")
    page.goto(f"{server.origin}{project.prefix.removeprefix('/api')}/scenarios?kind=system")
    press(page, "Add scenario")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Title").fill("Mine")
    dialog.get_by_label("Steps").fill("1. Add a room.\n2. List rooms.")
    dialog.get_by_label("Operations").fill("POST /rooms\nGET /room")
    press(dialog, "Add")
    expect(dialog.get_by_role("alert")).to_contain_text("no operation `GET /room`")
    dialog.get_by_label("Operations").fill("POST /rooms\nGET /rooms")
    press(dialog, "Add")

    press(page.locator(".task"), "Edit")
    dialog.get_by_label("Title").fill("Mine, improved")
    project.change("scenarios", project.items("/scenarios")[0], title="Theirs", text="Their steps.")
    press(dialog, "Save")
    expect(dialog.locator(".diff .added")).to_have_text(["+Theirs", "+Their steps."])
    assert project.items("/scenarios")[0]["title"] == "Theirs"
    press(dialog, "Keep mine")
    expect(page.locator(".task h3")).to_have_text("Mine, improved")
    expect(page.locator(".task .prose")).to_have_text("Their steps.")


def test_the_editor_indents_shows_a_syntax_error_at_its_line_and_drops_nothing_unasked(page, server):
    project = server.project(DOCUMENT, url="http://127.0.0.1:8000")
    script = project.change("scripts", own_script(project, "pass"), state="accepted")
    page.goto(f"{server.origin}{project.prefix.removeprefix('/api')}/scripts/{script['id']}")
    questions = []
    page.on("dialog", lambda question: (questions.append(question.type), question.dismiss()))
    press(page, "Edit")
    page.keyboard.press("Control+End")
    page.keyboard.press("Tab")
    page.keyboard.type("for r in")
    expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("3")
    expect(page.locator(".ace_keyword").first).to_have_text("def")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    press(page, "Cancel")
    page.evaluate("location.reload()")
    page.locator(".editor").click()
    assert questions == ["confirm", "confirm", "confirm", "beforeunload"]
    page.keyboard.press("Control+Enter")
    expect(page.locator(".row-of-code.removed")).to_contain_text("    for r in")
    assert project.get(f"/scripts/{script['id']}")["state"] == "proposed"


def test_back_and_save_in_the_settings_erase_nothing_and_a_third_user_is_trimmed(page, server):
    project = server.project(DOCUMENT, url="http://127.0.0.1:8000")
    page.goto(f"{server.origin}{project.prefix.removeprefix('/api')}/settings")
    press(page, "Add a user")
    page.locator("[data-item]").last.get_by_label("Name").fill(" carol ")
    page.locator("[data-item]").last.get_by_label("Environment variable").fill("CAROL_TOKEN ")
    press(page, "Save")
    expect(page.locator(".context").first).to_contain_text("Users: alice, bob, carol")
    project.call("PATCH", version=2, name="Theirs")
    page.go_back(wait_until="commit")
    expect(page.get_by_label("Project name")).to_have_value("Theirs")
    page.get_by_label("Jobs at a time").fill("2")
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("Theirs")
    assert project.send("PATCH", "", {"version": 4, "name": "  "}).status_code == 422


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_is_read_as_it_was_saved(page, encoding):
    content = codecs.encode(DOCUMENT.replace("Guest house", "Gästehaus").replace("\n", "\r\n"), encoding)
    page.get_by_label("Or a file").set_input_files({"name": "api.yaml", "mimeType": "text/yaml", "buffer": content})
    page.get_by_label("Service address").fill("http://127.0.0.1:8000")
    press(page, "Create project")
    expect(page.get_by_role("heading", level=1)).to_have_text("Gästehaus")


def test_a_full_run_is_watched_live_and_a_new_document_shows_its_changes(page, server, faulty_demo):
    project = server.project(faulty_demo.document, settings="include = ['/rooms']")
    page.goto(server.origin + project.prefix.removeprefix("/api"))
    press(page, "Full run")
    expect(page.locator("#main .notice").first).to_contain_text("1 bug,")
    expect(page.locator(".output")).to_contain_text("Found: bug")
    visit(page, "Scripts")
    press(page, "Generate scripts")
    expect(page.locator("#toast")).to_contain_text("Accept some first")

    visit(page, "Document")
    expect(page.locator(".graph .arrow")).to_have_count(1)
    press(page, "Load a new version")
    content = DOCUMENT.replace("maximum: 100", "maximum: 50").encode()
    page.get_by_label("Or a file").set_input_files({"name": "v2.yaml", "mimeType": "text/yaml", "buffer": content})
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#main")).to_contain_text("query parameter limit: maximum 100 → 50")
    assert project.get("/document")["changes"] == []
    press(page, "Apply these changes")
    expect(page.locator("#main")).to_contain_text("Changes of")

    page.set_viewport_size({"width": 375, "height": 700})
    for name in ("Overview", "Unit scenarios", "Findings", "Jobs", "Settings", "Operations"):
        press(page, "Menu")
        visit(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
    page.goto(f"{page.url.rpartition('/')[0]}/findings/{project.items('/findings')[0]['id']}")
    expect(page.locator("#history")).to_contain_text("new")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)


def with_a_scenario(page, server):
    project = server.project(DOCUMENT, url="http://127.0.0.1:8000")
    project.call("POST", "/scenarios", title="Mine", text="Look.", category="edge", operations=["GET /rooms"])
    page.goto(f"{server.origin}{project.prefix.removeprefix('/api')}/scenarios")
    return project


def test_a_list_shows_changes_after_a_search_was_begun_and_after_going_back(page, server):
    with_a_scenario(page, server)
    page.get_by_label("Search").fill("never sent")
    press(page.locator(".task"), "Reject")
    expect(page.locator(".task")).to_contain_class("rejected")

    page.reload()
    page.locator(".task").get_by_role("link").click()
    page.wait_for_load_state()
    press(page.locator(".subject"), "Accept")
    expect(page.locator("h1")).to_contain_class("accepted")
    page.go_back(wait_until="commit")
    expect(page.locator(".task")).to_contain_class("accepted")


def test_a_link_from_another_site_opens(page, server):
    with_a_scenario(page, server)
    link = f'<a href="{page.url}">See</a>'.encode()
    with plain_server(lambda _: (200, link, {"Content-Type": "text/html"})) as tracker:
        page.goto(tracker.url.replace("127.0.0.1", "localhost"))
        page.get_by_role("link").click()
        page.wait_for_load_state()
    press(page.locator(".task"), "Reject")
    expect(page.locator(".task")).to_contain_class("rejected")


def test_after_a_restart_the_page_asks_for_the_new_token(page, tmp_path):
    with workbench(tmp_path, "--no-worker") as first:
        page.goto(first.link)
        with_a_scenario(page, first)
        cookies = len(page.context.cookies())
    with workbench(tmp_path, "--no-worker", "--port", first.origin.rpartition(":")[2]) as second:
        press(page.locator(".task"), "Reject")
        expect(page.locator("#toast")).to_contain_text("The token is missing or wrong")
        page.reload()
        page.get_by_label("Or give its token").fill(second.token)
        press(page, "Open")
        page.wait_for_load_state()
        press(page.locator(".task"), "Reject")
        expect(page.locator(".task")).to_contain_class("rejected")
        assert len(page.context.cookies()) == cookies


def test_the_form_asks_for_the_rest_of_a_user_and_for_a_smaller_file(page):
    user = page.locator("[data-item]").first
    user.get_by_label("Environment variable").fill("ALICE_TOKEN")
    press(page, "Create project")
    expect(user.get_by_label("Name")).to_be_focused()
    user.get_by_label("Environment variable").fill("")
    Path("large.yaml").write_bytes(b"#" * MAX_UPLOAD)
    page.get_by_label("Or a file").set_input_files("large.yaml")
    press(page, "Create project")
    expect(page.locator(".problem")).to_contain_text("larger than 32 MiB")
