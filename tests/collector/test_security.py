"""Who may do what, and that a node's text stays text."""

import csv
import io
import ssl
from pathlib import Path

import pytest

from support.certificates import issue
from support.collector import COLLECTOR, cloned, description, on_sqlite
from support.programs import run

OPEN_TO_ALL = {"/healthz", "/api/v1/openapi.yaml", "/api/v1/inventory-1.schema.json"}


@pytest.fixture
def guarded(start, tmp_path):
    (tmp_path / "read").write_text("reader\n")
    (tmp_path / "write").write_bytes(b"\xef\xbb\xbffleet\r\n# Bound.\r\n\r\nown  GPU001\r\n")
    return start("--read-token-file", tmp_path / "read", "--write-token-file", tmp_path / "write")


def test_reading_needs_the_read_token(guarded):
    for template, item in description()["paths"].items():
        if "get" in item:
            path = template.format(hostname="x", id=1, device="x")
            for token in (None, "fleet", "reade", "readers"):
                guarded.request(
                    "GET", path, token=token, status=200 if path in OPEN_TO_ALL else 401
                )
            assert guarded.request("GET", path, token="reader", status=None).status in (200, 404)
    assert guarded.fetch("nodes", status=401).headers["WWW-Authenticate"] == "Bearer"
    assert "<title>" in guarded.request("GET", "/").text


def test_writing_needs_a_write_token(guarded, scan):
    for token in (None, "reader", "flee"):
        assert "write token" in guarded.send(scan("h100"), token=token, status=401).error
    assert guarded.post(scan("h100"), token="fleet") == "stored"
    assert "refused a report from 127.0.0.1" in guarded.log()
    assert "reader" not in guarded.log()


def test_a_bound_token_speaks_only_for_its_node(guarded, scan):
    other = cloned(scan("h100"), "gpu002")
    assert "bound to GPU001, not to gpu002" in guarded.send(other, token="own", status=403).error
    assert guarded.post(scan("h100"), token="own") == "stored"
    assert guarded.post(other, token="fleet") == "stored"
    assert guarded.hostnames(token="reader") == ["gpu001", "gpu002"]


def test_no_token_of_a_node_or_a_reader_retires_or_erases(guarded, scan):
    guarded.post(scan("h100"), token="fleet")
    for target in ("gpu001", "gpu001?purge=true", "gpu001/devices/x"):
        for token in (None, "reader", "own", "fleet"):
            answer = guarded.request("DELETE", f"/api/v1/nodes/{target}", token=token, status=403)
            assert "admin_token_file" in answer.error
    assert guarded.hostnames(token="reader") == ["gpu001"]


@on_sqlite
def test_a_mistyped_parameter_changes_nothing(collector, scan):
    collector.post(scan("h100"))
    made = collector.acknowledge("gpu001")
    for method, target in (
        ("DELETE", "nodes/gpu001"),
        ("DELETE", "nodes/gpu001/devices/x"),
        ("DELETE", f"acknowledgements/{made['id']}"),
        ("POST", "acknowledgements"),
    ):
        body = '{"node": "gpu001", "note": "again"}' if method == "POST" else None
        answer = collector.request(method, f"/api/v1/{target}?purg=true", body, status=400)
        assert answer.json["parameter"] == "purg" and "unknown parameter" in answer.error
    collector.request("DELETE", "/api/v1/nodes/gpu001?purge=yes", status=400)
    assert collector.hostnames() == ["gpu001"]
    assert collector.items("acknowledgements") == [made]


def test_web_pages_may_not_write(collector, scan):
    collector.send(scan("h100"), headers={"Origin": "https://example.org"}, status=403)


@on_sqlite
def test_tls_and_client_certificates(start, scan, tmp_path):
    authority, _ = issue(tmp_path, "ca")
    chain, key = issue(tmp_path, "localhost", "ca")
    collector = start("--cert-file", chain, "--key-file", key, "--client-ca-file", authority)

    def present(*files):
        collector.tls = ssl.create_default_context(cafile=authority)
        if files:
            collector.tls.load_cert_chain(*files)

    with pytest.raises(OSError):
        collector.get("nodes")
    present()
    assert "client certificate" in collector.send(scan("h100"), status=401).error
    present(*issue(tmp_path, "gpu001"))  # Signed by itself.
    collector.send(scan("h100"), status=401)
    present(*issue(tmp_path, "gpu001", "ca"))
    assert collector.post(scan("h100")) == "stored"
    collector.send(cloned(scan("h100"), "gpu002"), status=403)
    assert collector.hostnames() == ["gpu001"]


@on_sqlite
def test_a_stalled_handshake_is_waited_for_without_spinning(start, tmp_path):
    authority, _ = issue(tmp_path, "ca")
    chain, key = issue(tmp_path, "localhost", "ca")
    collector = start("--cert-file", chain, "--key-file", key, "--request-timeout", "3s")
    collector.tls = ssl.create_default_context(cafile=authority)

    def stalled():
        client = collector.connect()
        client.sendall(b"\x16\x03\x01\x02\x00\x01")  # The start of a ClientHello.
        return client

    def kernel_ticks():
        return int(Path(f"/proc/{collector.process.pid}/stat").read_text().split()[14])

    with stalled() as client:
        assert collector.hostnames() == []
        before = kernel_ticks()
        assert client.recv(1) == b""
        assert kernel_ticks() - before < 30
    with stalled():
        collector.hostnames()
        collector.stop()


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--listen 0.0.0.0:0", "--write-token-file (or --client-ca-file) and --read-token-file"),
        ("--listen :0 --write-token-file token", "give --read-token-file, or else --allow-unauth"),
        ("--listen 8790", "it is not HOST:PORT"),
        ("--read-token-file empty", "empty holds no token"),
        ("--write-token-file missing", "missing: No such file"),
        ("--cert-file token", "both --cert-file and --key-file"),
        ("--cert-file token --key-file token", "cannot use the certificate token"),
    ],
)
def test_it_does_not_start_unsafely(tmp_path, flags, cause):
    (tmp_path / "token").write_text("secret\n")
    (tmp_path / "empty").write_text("\n")
    result = run(COLLECTOR, "--config", "/dev/null", *flags.split(), cwd=tmp_path, status=1)
    assert cause in result.stderr
    assert not (tmp_path / "gpuinv.db").exists()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("secret # all nodes", "needs a line of its own"),
        ("secret gpu001,gpu002", "'gpu001,gpu002' is no host name"),
        ("secret gpu[001-002]", "is no host name"),
        ("secret\N{NO-BREAK SPACE}", "not all printable ASCII"),
    ],
)
def test_it_does_not_start_with_a_line_that_admits_nobody(tmp_path, line, cause):
    (tmp_path / "write").write_text(line + "\nother\n")
    flags = "--config /dev/null --listen 127.0.0.1:0 --write-token-file write".split()
    error = run(COLLECTOR, *flags, cwd=tmp_path, status=1).stderr
    assert cause in error and "secret" not in error


def test_a_comment_after_a_name_is_no_name(start, scan, tmp_path):
    (tmp_path / "write").write_text("own gpu001 # not gpu002\n")
    collector = start("--write-token-file", tmp_path / "write")
    assert collector.post(scan("h100"), token="own") == "stored"
    collector.send(cloned(scan("h100"), "gpu002"), token="own", status=403)


def test_a_nodes_text_stays_text(guarded, scan):
    text = '=1+1,"x"\'); DROP TABLE nodes; --\\\nNodeName=evil Gres=gpu:99\x1b[2J\0.'
    report = cloned(scan("h100"), text)
    report["devices"][0] |= {"name": text, "serial": text}
    guarded.send(report, token="own", status=403)
    guarded.post(report, token="fleet")
    report = cloned(report, "gpu002")
    guarded.post(report, token="fleet")
    assert "\nNodeName" not in guarded.log() and "\x1b" not in guarded.log()

    guarded.stop().start().token = "reader"
    assert guarded.hostnames() == [text, "gpu002"]
    assert guarded.get("devices", text, node=text)["placements"][0]["name"] == text
    table = guarded.fetch("devices.csv").text.replace("\0", "")  # Python's reader takes no NUL.
    row = next(csv.DictReader(io.StringIO(table, newline="")))
    assert row["node"] == row["name"] == row["serial"] == "'" + text.replace("\0", "")
    for file in ("nodes.conf", "gres.conf"):
        lines = guarded.fetch("slurm", file).text.splitlines()
        (line,) = [line for line in lines if not line.startswith(("#", "AutoDetect="))]
        assert line.startswith("NodeName=gpu002 ") and "NodeName=evil" not in line
        assert not any(line.endswith("\\") for line in lines)
    for line in guarded.request("GET", "/metrics").text.splitlines():
        assert line.startswith(("# ", "gpuinv_"))
