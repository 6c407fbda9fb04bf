"""More than one process over one database, and what is left when one of them goes away."""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy

from tests.support.app import App, until
from tests.support.chat_server import ChatServer, Reply, schema_of
from tests.support.decisions import SystemOne
from tests.support.tokens import BUDGET, spend_the_rest
from tripdemo.runs.run import NOT_SAVED
from tripdemo.settings import Settings
from tripdemo.store import Database
from tripdemo.store.runs import runs

REFUND = {
    "userRequest": "Please refund EUR 19.99 for order 4712.",
    "toolName": "issueRefund",
    "arguments": {"orderId": "4712", "amountCents": 1999},
}


def test_after_kill_9_a_run_is_interrupted_with_what_it_had(tmp_path):
    def hang_on_votes(body):
        return Reply(delay=math.inf if "score" in schema_of(body)["properties"] else 0)

    def stored_id():
        with Database(Settings(home=tmp_path)).begin() as connection:
            return connection.scalar(sqlalchemy.select(runs.c.id))

    with ChatServer(hang_on_votes) as models, App(TRIPDEMO_HOME=tmp_path) as survivor:
        with ThreadPoolExecutor() as pool, App(OPENAI_BASE_URL=models.url, TRIPDEMO_HOME=tmp_path) as doomed:
            pool.submit(doomed.plan)
            path = f"/runs/{until(stored_id)}"
            until(lambda: '"node":"planTrip/refine/vehicleReviewLoop"' in survivor.http.get(path).text)
            assert survivor.http.get(path).json()["status"] == "running"
        run = survivor.http.get(path).json()
    assert run["status"] == "interrupted"
    assert "Genoa" in json.dumps(run["events"])


@pytest.mark.postgres
def test_two_replicas_share_links_the_budget_and_refunds_and_outlive_their_database(postgres_url):
    with ChatServer() as models, SystemOne() as decisions:
        settings = {
            "TRIPDEMO_DATABASE_URL": postgres_url,
            "OPENAI_BASE_URL": models.url,
            "OPENAI_API_KEY": "sk-x",
        }
        settings |= {"TRIPDEMO_DAILY_TOKENS": BUDGET, "TRIPDEMO_DECISION_URL": decisions.url}
        with App(**settings) as one, App(**settings) as other:
            with ThreadPoolExecutor(50) as pool:
                replies = pool.map(lambda app: app.http.post("/executions", json=REFUND), [one, other] * 25)
                assert sorted(reply.status_code for reply in replies) == [200] + [409] * 49
            assert other.http.get("/demo/refunds").json() == {"4712": 1999}

            plan = one.plan().json()
            assert (
                other.http.get(f"/runs/{plan['runId']}").json()["events"][-1]["output"]["costs"]
                == plan["costs"]
            )
            assert spend_the_rest(database_url=postgres_url) > 0
            assert other.plan().json()["error"] == "rate_limited"

            url = sqlalchemy.make_url(postgres_url)
            server = url.set(drivername="postgresql+psycopg", database="postgres")
            admin = sqlalchemy.create_engine(
                server, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
            )
            with admin.connect() as connection:
                connection.exec_driver_sql(f"DROP DATABASE {url.database} WITH (FORCE)")
            assert NOT_SAVED in other.plan(options={"engine": "rules"}).json()["warnings"]
