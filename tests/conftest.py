import os
import uuid

import pytest
import sqlalchemy
from hypothesis import settings

from tests.support.app import CHROMIUM, App

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

POSTGRES = os.environ.get("TRIPDEMO_TEST_POSTGRES")


def pytest_collection_modifyitems(items):
    # While Playwright is open it holds the main thread's event loop, so its tests go last.
    items.sort(key=lambda item: "browser" in item.fixturenames)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test sees the developer's key, settings or stored runs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("TRIPDEMO_", "OPENAI_", "OTEL_", "SPACE_", "GRADIO_")):
                patch.delenv(name)
        patch.setenv("TRIPDEMO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("TRIPDEMO_WORKERS", "0")  # dozens of apps would each spend seconds on starting theirs
        patch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
        yield


@pytest.fixture(scope="session", autouse=True)
def trained_reader(own_environment):
    """It is downloaded once, before any app starts, so that no test depends on when it arrives."""
    from tripdemo.workflows.trip.wishes import trained

    trained.handicap()


@pytest.fixture(autouse=True)
def small_models(request, monkeypatch):
    """The default enhanced model is a 6 GB download."""
    if request.node.get_closest_marker("local_model"):
        monkeypatch.setenv("TRIPDEMO_LOCAL_ENHANCED_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")


@pytest.fixture(scope="session")
def app(own_environment):
    """The app as a newcomer starts it, with no key."""
    with App(TRIPDEMO_WORKERS="") as started:
        yield started


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The proxy test has a certificate of its own, and downloads heed only this flag.
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--ignore-certificate-errors"])


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 1000})
    yield context.new_page()
    context.close()


@pytest.fixture
def postgres_url():
    """An empty PostgreSQL database."""
    if not POSTGRES:
        pytest.skip("TRIPDEMO_TEST_POSTGRES names no server")
    server = sqlalchemy.make_url(POSTGRES)
    admin = sqlalchemy.create_engine(
        server.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT"
    )
    name = f"test_{uuid.uuid4().hex}"
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield server.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database(request, tmp_path):
    """An empty store, once on each kind of database."""
    from tripdemo.settings import Settings
    from tripdemo.store import Database

    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    opened = Database(Settings(home=tmp_path, database_url=url))
    yield opened
    opened.close()
