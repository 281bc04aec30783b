import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg
import pytest

from restwright.demo.service import DOCUMENT
from restwright.workbench.review import projects
from restwright.workbench.store import Store
from tests.workbench.support import USERS, eventually, workbench

_serials = count(1)


@pytest.fixture(scope="session")
def postgres():
    """The address of a PostgreSQL server of the tests' own."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        as_user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if as_user:
            shutil.chown(folder, "nobody")
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **as_user}
        subprocess.run(
            [initdb, "-D", "data", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"],
            check=True,
            **options,
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        address = f"postgresql://tests@127.0.0.1:{port}"
        command = [Path(initdb).with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]

        def is_up():
            assert server.poll() is None, "PostgreSQL ended"
            with suppress(psycopg.OperationalError), psycopg.connect(f"{address}/postgres"):
                return True

        with subprocess.Popen(command, **options) as server:
            try:
                eventually(is_up)
                yield address
            finally:
                server.send_signal(signal.SIGQUIT)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "workbench.db")
    server, name = request.getfixturevalue("postgres"), f"test_{next(_serials)}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture
def store(database):
    yield (store := Store(database))
    store.close()


@pytest.fixture
def db(store):
    with store.begin() as session:
        yield session


@pytest.fixture
def project(db):
    fields = {"name": "", "writes": "default", "settings": "", "rules": "", "parallel_jobs": 1}
    users = [user | {"header": "Authorization", "scheme": "Bearer"} for user in USERS]
    made = projects.create(db, DOCUMENT, url="http://127.0.0.1:8000", users=users, **fields)
    db.commit()
    return made


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with workbench(tmp_path_factory.mktemp("workbench")) as client:
        yield client
