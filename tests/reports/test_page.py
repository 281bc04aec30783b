"""The HTML report in a real browser."""

import shutil
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from restwright.reports import page as html
from restwright.reports.diagram import Node, diagram
from tests.reports.making import SUBJECTS, demo_subject, hostile_subject


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))

    def open_page(subject):
        Path("report.html").write_text(html.render(subject), "utf-8")
        page.goto(Path("report.html").absolute().as_uri())
        return page

    yield open_page
    page.close()
    assert (len(requests), errors) == (1, [])


def test_the_page_has_findings_steps_coverage_and_the_graph(show):
    report = demo_subject().report
    page = show(demo_subject())
    assert page.locator("article").count() == len(report.findings)
    lost = page.locator("article", has_text="lost-write")
    assert "PATCH  /bookings/{booking}" in lost.locator(".steps").inner_text()
    assert "curl -sS" not in lost.inner_text()
    lost.get_by_text("curl commands").click()
    assert "curl -sS -X PATCH" in lost.inner_text()
    assert "12 of 12" in page.locator("#coverage").inner_text()

    assert "POST /bookings takes room_id from POST /rooms" in page.locator("svg path title").all_text_contents()
    boxes = page.eval_on_selector_all("svg rect", "all => all.map(box => box.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        assert min(a["right"], b["right"]) < max(a["left"], b["left"]) or a["top"] != b["top"]
    page.locator("svg a.bug", has_text="PATCH /bookings/{id}").click()
    assert "lost-write" in page.locator("tr:target").inner_text()


def test_hostile_text_stays_text(show):
    page = show(hostile_subject())
    assert page.locator("img, script").count() == 0
    for place in ("h1", "article .contrast", "svg a title", "#operations code"):
        assert "<img src=x onerror=alert(1)>" in page.locator(place).first.text_content()


def test_a_run_that_tested_nothing_says_so(show):
    assert "could not be reached" in show(SUBJECTS["lost"]()).locator("header").inner_text()


def test_a_narrow_screen_does_not_scroll_sideways(show):
    page = show(demo_subject())
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_operations_that_need_each_other_are_all_drawn():
    names = ["POST /a", "POST /b", "POST /c"]
    edges = [(names[n], names[(n + 1) % 3], "id") for n in range(3)]
    assert diagram(dict.fromkeys(names, Node("#", "reached")), edges).count("<rect") == 3
