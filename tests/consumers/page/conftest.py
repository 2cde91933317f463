import contextlib
import json

import pytest

from support import simulated_fleet
from support.browser import Page, emulate, launch, launch_firefox
from support.certificates import issue
from support.collector import Collector
from support.ports import reserve_port
from support.programs import require_tool
from support.servers import serving

NGINX = """
daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder};
    fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port} ssl http2;
        ssl_certificate {folder}/proxy.crt; ssl_certificate_key {folder}/proxy.key;
        location /gpus/ {{ proxy_pass {collector}/; }}
        {more}
    }}
}}
"""


@pytest.fixture(scope="module")
def browser_name():
    return "chromium"


@pytest.fixture(scope="module")
def opened(browser_name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(browser_name)
    downloads = folder / "downloads"
    downloads.mkdir()
    if browser_name == "firefox":
        browser = launch_firefox(downloads, folder / "firefox.log")
    else:
        browser = launch(downloads)
    with browser:
        yield Page(browser, folder)


@pytest.fixture
def page(opened):
    emulate(opened.browser, 1400, 900)
    yield opened
    opened.browser.get("about:blank")
    assert [error for error in opened.errors() if "Failed to load resource" not in error] == []


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    collector = Collector(tmp_path_factory.mktemp("fleet")).start()

    def ask(method, path, body):
        collector.request(method, f"/api/v1/{path}", body and json.dumps(body))

    simulated_fleet.fill(collector.post, 40, ask)
    yield collector
    collector.stop()


@pytest.fixture
def fresh(tmp_path):
    collector = Collector(tmp_path)
    yield collector
    collector.stop()


@pytest.fixture
def guarded(fresh, tmp_path):
    """guarded("read", "admin"): a collector that takes the tokens `secret` and ada's `boss`."""

    def start(*roles):
        for role in roles:
            (tmp_path / role).write_text("boss ada\n" if role == "admin" else "secret\n")
            fresh.flags += [f"--{role}-token-file", tmp_path / role]
        return fresh.start()

    return start


@pytest.fixture
def proxy(tmp_path):
    """with proxy(collector) as url: nginx is in front of it, with HTTP/2 and a prefix."""

    @contextlib.contextmanager
    def serve(collector, more=""):
        port, file = reserve_port(), tmp_path / "nginx.conf"
        issue(tmp_path, "proxy")
        file.write_text(
            NGINX.format(folder=tmp_path, port=port, collector=collector.url, more=more)
        )
        with serving(port, require_tool("nginx"), "-e", "stderr", "-c", file):
            yield f"https://127.0.0.1:{port}/gpus/"

    return serve
