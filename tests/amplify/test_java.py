"""REST Assured suites, built by a real Maven."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from restwright import demo
from restwright.amplify import Options
from restwright.amplify.languages import open_suite
from restwright.suites import Renderer
from restwright.suites.running import Limits, run_build
from tests.amplify import office
from tests.amplify.suites import TOKEN, amplify, contents, text_of
from tests.amplify.test_agents import turn
from tests.support.models import scripted

pytestmark = pytest.mark.skipif(not shutil.which("mvn"), reason="Maven is not installed")
HEAD = "package org.inn;\n\nimport org.junit.jupiter.api.Test;\n\n"
BASE = f"""package org.inn;

class Base {{
    static io.restassured.specification.RequestSpecification alice() {{
        return io.restassured.RestAssured.given().baseUri(System.getenv("API_URL"))
            .header("Authorization", "Bearer {TOKEN}");
    }}
}}
"""
WRITTEN = f"""{HEAD}class Anything extends Base {{
    @Test
    @org.junit.jupiter.api.DisplayName("Stamps (all)")
    void stampsAreListed() {{
        alice().get("/stamps").then().statusCode(200);
    }}

    @Test
    void labelsAreListed() {{
        alice().get("/labels").then().statusCode(200); // a brace in a comment: }}
    }}

    @Test
    void stampsAreSecret() {{
        alice().get("/stamps").then().statusCode(403);
    }}
}}
"""


def write_project(request, name="SeedTest"):
    folder = Path("inn/src/test/java/org/inn")
    folder.mkdir(parents=True)
    Path("inn/pom.xml").write_text(Renderer("restassured").support_files()["pom.xml"])
    (folder / "Base.java").write_text(BASE)
    (folder / f"{name}.java").write_text(
        f"{HEAD}class {name} extends Base {{ @Test void works() {{ alice().{request}; }} }}"
    )


def test_the_engine_writes_a_project_that_passes_on_fresh_state(correct_demo):
    write_project('get("/rooms").then().statusCode(200)')
    before = contents("inn")
    done = amplify(correct_demo.document, "--include", "/rooms", tests="inn")
    assert done.returncode == 0, done.stderr
    assert done.summary["missing"] == {} and done.summary["tests"]["generated"] == done.summary["tests"]["passed"]
    assert contents("inn") == before and TOKEN not in text_of("new")
    with demo.serve() as fresh:
        again = run_build(["mvn", "-B", "-q", "test"], Path("new"), {"API_URL": fresh.url})
    assert Counter(result.verdict for result in again.results) == {"passed": done.summary["tests"]["passed"]}


def test_an_agent_repairs_what_does_not_compile_and_its_tests_are_sorted():
    write_project('post("/parcels").then().statusCode(401)', "SeedIT")  # a name that `mvn test` passes over
    turns = [turn("execute", WRITTEN.replace("alice()", "bob()")), turn("execute", WRITTEN), turn("finish")]
    with office.serve() as service, scripted(amplify_single=turns) as model:
        done = amplify(service.document, "--agents", "single", "--run-generated-code", *model.options, tests="inn")
    assert done.returncode == 1, done.stderr
    assert "cannot find symbol" in model.calls[1].input("steps")
    assert "Expected status code <403>" in model.calls[2].input("steps")
    tests = done.summary["tests"]
    assert (tests["passed"], tests["xfailed"], tests["wrong_expectations"], tests["repaired"]) == (1, 1, 1, 2)
    [written] = Path("new/src/test/java/org/inn").iterdir()
    assert "expectedFailure" in written.read_text() and "stampsAreSecret" not in written.read_text()


def test_a_gradle_module_is_built_by_its_roots_wrapper_with_tests_named_as_their_methods():
    file, titles = "src/test/java/T.java", '@DisplayName("A (b)")\n@ParameterizedTest(name = "{0}")'
    files = {
        "inn/settings.gradle": "include 'app'",
        "inn/gradlew": f'#!/bin/sh\necho "$@"; cat ../settings.gradle {file}',
        "inn/app/build.gradle": "",
        "inn/app/src/test/java/SeedTest.java": "class SeedTest { @Test void works() {} }",
        f"new/{file}": f"class T {{ {titles} void takes(int n) {{}} }}",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path("inn/gradlew").chmod(0o755)
    output = open_suite(Options(Path("inn/app"), Path("new"))).run_beside(Path("new"), file, {}, Limits()).output
    assert "--no-build-cache test --tests T\ninclude 'app'" in output
    assert 'class T { \n@ParameterizedTest(name = "takes[{index}]") void takes' in output
