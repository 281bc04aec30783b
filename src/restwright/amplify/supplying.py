"""The code with which a new suite borrows its credentials from the old one, and signs its users up."""

import json
import re
from typing import Any

from restwright.suites.python import formatted

Home = tuple[str, str, str, int]  # a variable, the file that holds its value, a pattern, and which match it is
SignUp = tuple[str, str, Any]  # method, path and body
_LOOKUP = '''

def _borrow(variable, path, pattern, index):
    """Unless the variable is set, read the credential from the existing suite, so that it is not copied here."""
    source = Path(__file__).parent / path
    if variable not in os.environ and source.is_file():
        for value in re.findall(pattern, source.read_text("utf-8", "replace"))[index : index + 1]:
            os.environ[variable] = value

'''
_JAVA_LOOKUP = """
    /** Unless the variable is set, read the credential from the existing suite, so that it is not copied here. */
    private static void borrow(String variable, String path, String pattern, int index) {
        if (System.getenv(variable) != null || System.getProperty(variable) != null) {
            return;
        }
        try {
            var source = new String(java.nio.file.Files.readAllBytes(java.nio.file.Path.of(path)), "UTF-8");
            var found = java.util.regex.Pattern.compile(pattern).matcher(source).results().skip(index);
            found.findFirst().ifPresent(match -> System.setProperty(variable, match.group(1)));
        } catch (java.io.IOException moved) {
            // The first test that needs the variable asks for it.
        }
    }
"""
_SIGN_UP = '''

@pytest.fixture(scope="session", autouse=True)
def accounts():
    """Signs up as the existing suite does. On used state the service refuses, which does no harm."""
    for method, path, body in {requests!r}:
        text = re.sub(r"\\$\\{{(\\w+)\\}}", lambda match: json.dumps(os.environ[match[1]])[1:-1], json.dumps(body))
        url = urljoin(os.environ["API_URL"], path)
        requests.request(method, url, json=json.loads(text), timeout=10, allow_redirects=False)
'''


def supplied(files: dict[str, str], homes: list[Home], sign_ups: list[SignUp]) -> dict[str, str]:
    calls = [f"borrow({', '.join(json.dumps(part, ensure_ascii=False) for part in home)})" for home in homes]
    files = dict(files)
    for name, text in files.items():
        if name == "conftest.py":
            files[name] = _extended(text, calls, sign_ups)
        elif name.endswith("/ApiTest.java") and calls:
            head, opening, rest = text.partition("class ApiTest {\n")
            block = "".join(f"        {call};\n" for call in calls)
            files[name] = f"{head}{opening}    static {{\n{block}    }}\n{_JAVA_LOOKUP}\n{rest}"
    return files


def _extended(conftest: str, calls: list[str], sign_ups: list[SignUp]) -> str:
    imports, code = set[str](), ""
    if calls:
        imports |= {"import os", "import re", "from pathlib import Path"}
        code += _LOOKUP + "".join(f"\n_{call}" for call in calls)
    if sign_ups:
        imports |= {"import json", "import os", "import re", "from urllib.parse import urljoin"}
        conftest = conftest.replace("import pytest\n", "import pytest\nimport requests\n", 1)
        code += "\n" + _SIGN_UP.format(requests=sign_ups)
    head, opening = re.split(r"^(?=import |from )", conftest, maxsplit=1, flags=re.M)
    added = sorted(imports - set(conftest.split("\n")), key=lambda line: (line.startswith("from"), line))
    return formatted(head + "\n".join([*added, "\n" * bool(added)]).lstrip() + opening + code)
