import re

from restwright.workbench.store import Store
from tests.workbench.scale import fill
from tests.workbench.support import workbench


def test_a_large_project_is_shown_a_page_at_a_time_and_reviewed_in_one_request(tmp_path):
    id = fill(store := Store(str(tmp_path / "large.db")), resources=20)
    store.close()
    with workbench(tmp_path, "--database", "large.db", "--no-worker") as server:
        project = server.under(f"/api/projects/{id}")
        last = project.page("/scenarios?page=20").text
        assert re.findall(r'id="scenario-(\d+)"', last) == [str(number) for number in range(951, 1001)]
        assert project.page().text.count('class="level2"') == 100  # one of three statuses, for every operation
        assert "Not shown: 2 resources" in project.page("/document").text
        assert project.review("scenarios", project.items("/scenarios?state=proposed")) == {"changed": 500}
        assert project.get("/metrics")["unit"]["accepted"] == 900
        oldest, *_ = (project.start("script") for _ in range(25))
        waiting = project.page().text
        assert (waiting.count("data-live"), f"/jobs/{oldest}/cancel" in waiting, "22 more" in waiting) == (
            3,
            True,
            True,
        )
