import ssl

import pytest

from support.agent import wait_for
from support.mock_collector import MockCollector
from support.programs import require_tool, run


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")

    def issue(name, *more):
        new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes".split()
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        run(require_tool("openssl"), *new, *files, "-subj", f"/CN={name}", *more, cwd=folder)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("ca")
    issue("other-ca")
    issue("node", *signed)
    issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    issue("misnamed", *signed, "-addext", "subjectAltName=DNS:elsewhere.invalid")
    return folder


def serve(keys, name, verify_mode=ssl.CERT_NONE):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / f"{name}.pem", keys / f"{name}.key")
    context.load_verify_locations(keys / "ca.pem")
    context.verify_mode = verify_mode
    return MockCollector(context)


@pytest.mark.parametrize(
    "name, authority", [("server", None), ("server", "other-ca"), ("misnamed", "ca")]
)
def test_a_wrong_certificate_gets_nothing_and_the_report_waits(make_agent, keys, name, authority):
    with serve(keys, name) as server:
        trust = {"ca_file": keys / f"{authority}.pem"} if authority else {}
        agent = make_agent(collectors=[{"url": server.url, **trust}])
        assert "certificate" in agent.once(status=1).stderr
    assert server.requests == [] and len(agent.spooled()) == 1


def test_a_private_authority_and_a_client_certificate(make_agent, keys):
    with serve(keys, "server", ssl.CERT_REQUIRED) as server:
        entry = {"url": server.url, "ca_file": keys / "ca.pem"}
        agent = make_agent(collectors=[entry])
        agent.once(status=1)
        assert server.requests == []
        entry |= {"cert_file": keys / "node.pem", "key_file": keys / "node.key"}
        agent.configure(collectors=[entry])
        agent.once()
    assert len(server.reports()) == 2


@pytest.mark.parametrize("headers", [{}, {"Gpuinv-Accepts": "gzip, repeats"}])
def test_it_resumes_its_session_with_our_collector(make_agent, keys, headers):
    with serve(keys, "server") as server:
        server.always(200, headers=headers)
        agent = make_agent(collectors=[{"url": server.url, "ca_file": keys / "ca.pem"}]).start()
        agent.scan()
        wait_for(lambda: len(server.requests) == 2 and not agent.spooled())
    assert [request.is_resumed for request in server.requests] == [False, bool(headers)]
