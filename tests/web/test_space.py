"""The app as a Space serves it: behind a proxy that ends TLS, in an iframe on another site."""

import shutil
import subprocess

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.app import RIVIERA, App, free_port, until
from tests.support.chat_server import ChatServer
from tests.support.page import link, open_tab, plan, reaches
from tests.support.tokens import BUDGET, spend_the_rest

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")]

NGINX = """
daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
  access_log off; ssl_certificate {folder}/cert; ssl_certificate_key {folder}/key;
  client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl;
    location / {{
      proxy_pass {app}; proxy_http_version 1.1; proxy_buffering off;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }}
    location /hub {{
      default_type text/html;
      return 200 '<iframe src="https://localhost:{port}/" width="100%" height="2400"
                  sandbox="{sandbox}"></iframe>';
    }}
  }}
}}
"""
SANDBOX = (
    "allow-forms allow-popups allow-popups-to-escape-sandbox allow-same-origin allow-scripts allow-downloads"
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("space")


@pytest.fixture(scope="module")
def space(tmp_path_factory, home):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    settings = {
        "SPACE_HOST": f"localhost:{port}",
        "TRIPDEMO_RUNS_PER_MINUTE": 2,
        "TRIPDEMO_DAILY_TOKENS": BUDGET,
        "TRIPDEMO_HOME": home,
    }
    with ChatServer() as models, App(OPENAI_BASE_URL=models.url, OPENAI_API_KEY="sk-x", **settings) as app:
        (folder / "conf").write_text(NGINX.format(folder=folder, port=port, app=app.url, sandbox=SANDBOX))
        nginx = subprocess.Popen(["nginx", "-c", folder / "conf", "-e", folder / "log"])
        until((folder / "pid").exists)
        yield port
        nginx.terminate()
        nginx.wait()


def test_links_downloads_identity_and_the_token_budget_work_in_the_iframe(space, home, browser):
    with browser.new_context(ignore_https_errors=True, viewport={"width": 1400, "height": 1000}) as context:
        hub = context.new_page()
        hub.goto(f"https://127.0.0.1:{space}/hub")
        frame = hub.frame_locator("iframe")
        plan(frame)
        reaches(frame, "ok")
        address = link(frame)
        assert address.startswith(f"https://localhost:{space}/?run=")
        expect(frame.get_by_text("until this Space restarts")).to_be_visible()
        with hub.expect_download() as download:
            frame.get_by_role("link", name="GPX").click()
        assert "<gpx" in download.value.path().read_text()

        assert spend_the_rest(home=home) > 0
        plan(frame, "Provence")
        frame.get_by_role("button", name="Plan with the rules engine").click()
        expect(frame.get_by_role("heading", name="Provence, France")).to_be_visible()
        reaches(frame, "ok")

        hub.reload()
        open_tab(frame, "Runs")
        expect(frame.get_by_role("list", name="Your runs").get_by_role("listitem")).to_have_count(2)
        hub.goto(address)
        expect(hub.get_by_role("heading", name="Italian Riviera, Italy")).to_be_visible()


def test_the_rate_limit_goes_by_the_address_that_the_proxy_saw(space):
    def status(forwarded):
        body, headers = RIVIERA | {"options": {"engine": "rules"}}, {"X-Forwarded-For": forwarded}
        address = f"https://127.0.0.1:{space}/trip/plan"
        return httpx2.post(address, json=body, headers=headers, verify=False, timeout=60).status_code

    assert [status(f"198.51.100.{claimed}, 203.0.113.7") for claimed in range(3)] == [200, 200, 429]
    assert status("203.0.113.8") == 200
