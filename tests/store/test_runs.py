import pkgutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

import pytest

from tripdemo import store as package
from tripdemo import workflows
from tripdemo.errors import NotFound
from tripdemo.flow import Agent, Workflow
from tripdemo.settings import Settings
from tripdemo.store import Database, StoreUnavailable, counters
from tripdemo.store.database import metadata
from tripdemo.store.runs import SILENCE_SECONDS, Heading, RunStore, runs


@pytest.fixture
async def events():
    return (await Workflow(Agent("echo", lambda text: text), inputs=["text"]).run({"text": "né\0e"})).events


def heading(**changes):
    return replace(Heading("a" * 32, "ann", "echo", "A\0 title", time.time()), **changes)


def test_a_run_stored_in_batches_comes_back_whole(database, events):
    store = RunStore(database, 30)
    store.append(heading(), 0, events[:2])
    assert store.load("a" * 32)[0].status == "running"
    store.append(heading(), 2, events[2:])
    store.append(heading(), 2, events[2:])
    loaded, stored = store.load("a" * 32)
    assert (loaded.status, loaded.title, stored) == ("ok", "A title", events)
    assert store.load("a" * 32, 2)[1] == events[2:]


def test_owners_list_and_delete_only_their_own(database, events):
    store = RunStore(database, 30)
    store.append(heading(id="1"), 0, events[:2])
    store.append(heading(id="2", owner="bob"), 0, events)
    assert [run.id for run in store.owned_by("ann")] == ["1"]
    with pytest.raises(NotFound):
        store.delete("2", "ann")
    store.delete("1", "ann")
    store.append(heading(id="1"), 2, events[2:])
    with pytest.raises(NotFound):
        store.load("1")


def test_old_runs_expire_unless_retention_is_off(database, events):
    for_ever, a_day = RunStore(database, 0), RunStore(database, 1)
    for_ever.append(heading(id="old", created=time.time() - 90_000), 0, events)
    for_ever.purge()
    assert [run.id for run in for_ever.owned_by("ann")] == ["old"]
    assert a_day.owned_by("ann") == []
    a_day.purge()
    assert for_ever.owned_by("ann") == []


def test_a_silent_run_is_interrupted_until_it_is_touched(database, events):
    store = RunStore(database, 30)
    store.append(heading(id="1"), 0, events[:2])
    with database.begin() as connection:
        connection.execute(runs.update().values(touched=time.time() - SILENCE_SECONDS - 1))
    assert store.load("1")[0].status == "interrupted"
    store.touch(["1"])
    assert store.load("1")[0].status == "running"


def test_counters_are_atomic_and_expire(database):
    with ThreadPoolExecutor(8) as pool:
        seen = pool.map(lambda _: counters.add(database, "hits", 1, 60), range(40))
    assert sorted(seen) == list(range(1, 41))
    assert [counters.add(database, "brief", 5, -1) for _ in range(2)] == [5, 5]


def test_migrations_build_the_tables_that_the_code_declares(database):
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext

    workflows.entries()
    for module in pkgutil.iter_modules(package.__path__, "tripdemo.store."):
        import_module(module.name)

    with database.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.parametrize("url", ["hunter2", "mysql://ann:hunter2@localhost/db"])
def test_a_bad_url_is_named_without_its_password(url):
    with pytest.raises(StoreUnavailable, match="TRIPDEMO_DATABASE_URL") as raised:
        counters.add(Database(Settings(database_url=url)), "hits", 1, 60)
    assert "hunter2" not in str(raised.value)
