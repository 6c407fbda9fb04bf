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
    assert [run.id for run in store.search(["ann"])[0]] == ["1"]
    with pytest.raises(NotFound):
        store.delete("2", "ann")
    store.delete("1", "ann")
    store.append(heading(id="1"), 2, events[2:])
    with pytest.raises(NotFound):
        store.load("1")


def test_only_finished_runs_expire_and_each_by_its_own_term(database, events, monkeypatch):
    for_ever, a_day, a_week = (RunStore(database, days) for days in (0, 1, 7))
    waits = [*events[:-1], events[-1].model_copy(update={"status": "waiting"})]
    for store, name, batch in (
        (for_ever, "kept", events),
        (a_day, "day", events),
        (a_week, "week", events),
        (a_day, "waiting", waits),
        (a_day, "interrupted", events[:2]),
    ):
        store.append(heading(id=name), 0, batch)

    def after(days):
        later = time.time() + days * 86_400
        monkeypatch.setattr(time, "time", lambda: later)
        listed = {run.id for run in for_ever.search(["ann"])[0]}
        a_day.purge()
        with database.begin() as connection:
            assert listed == set(connection.exec_driver_sql("SELECT id FROM runs").scalars())
        return listed

    assert after(2) == {"kept", "week", "waiting", "interrupted"}
    assert a_day.claim(a_day.heading("waiting")) and a_day.append(
        heading(id="waiting"), len(waits), events[-1:]
    )
    assert "waiting" in after(0.5)
    assert after(6) == {"kept", "interrupted"}


@pytest.mark.parametrize(
    ("settings", "days"), [({}, 0), ({"space_host": "a.hf.space"}, 30), ({"retention_days": 2}, 2)]
)
def test_on_a_laptop_nothing_expires_by_default(settings, days):
    assert Settings(**settings).days_kept == days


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


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("équipe", True),
        ("EQUIPE strasse", True),
        ("E\u0301quipe", True),
        ("ECHO", True),
        ("big-model", True),
        (f"https://example.org/app/?run={'A' * 32}&x=1", True),
        ("aaaa", True),
        (f"/?run={'b' * 32}", False),
        ("equipe other", False),
        ("%", False),
    ],
)
async def test_a_run_is_found_by_its_title_agents_models_and_link(database, text, is_found):
    events = (await Workflow(Agent("echo", lambda: 1, actor="Big-Model")).run()).events
    store, named = RunStore(database, 30), heading(title="Équipe Straße", workflow="w")
    store.append(named, 0, events[:1])
    store.append(named, 1, events[1:])
    assert len(store.search(["ann"], text=text)[0]) == is_found
