"""What the agent needs in a container. tests/kubernetes has the real control plane."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import time
import urllib.error
import urllib.request

import pytest

from support.agent import wait_for
from support.certificates import issue
from support.mock_collector import Handler, MockCollector
from support.programs import BUILD


def fetch(agent, path, method="GET"):
    address = re.search(r"healthz on (\S+)", agent.log())[1]
    request = urllib.request.Request(f"http://{address}{path}", method=method)
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        answer = error
    return answer.status, answer.read().decode()


@pytest.fixture
def in_pod(make_agent, tmp_path):
    """An agent and its flags, with an API server that takes connections and never answers."""
    issue(tmp_path, "ca")
    (tmp_path / "token").write_text("a-token")
    with socket.create_server(("127.0.0.1", 0)) as server:
        agent = make_agent()
        agent.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
        agent.env["KUBERNETES_SERVICE_PORT"] = str(server.getsockname()[1])
        yield agent, ["--kubernetes", "--service-account", tmp_path], server


def test_metrics_follow_the_scans_and_start_none(make_agent):
    agent = make_agent().start("--listen", "127.0.0.1:0")
    started = agent.node.started()
    status, text = fetch(agent, "/metrics")
    assert status == 200 and 'gpuinv_node_status{status="ok"} 1' in text
    assert agent.node.started() == started
    agent.node.change("[gpu0]", "nvml.fault = 15")
    agent.scan()
    assert 'gpuinv_node_status{status="critical"} 1' in fetch(agent, "/metrics")[1]
    assert fetch(agent, "/healthz") == (200, "ok\n")
    assert [fetch(agent, "/")[0], fetch(agent, "/metrics", "DELETE")[0]] == [404, 405]
    agent.stop()


def test_healthz_fails_once_the_agent_is_stuck(make_agent):
    agent = make_agent(timeout="100ms").start("--listen", "127.0.0.1:0")
    agent.config.unlink()
    os.mkfifo(agent.config)
    agent.process.send_signal(signal.SIGHUP)
    wait_for(lambda: fetch(agent, "/healthz")[0] == 503, pause=0.2)


def test_a_port_that_is_taken_is_named(make_agent):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = make_agent().run("--listen", address, status=1)
    assert f"cannot listen on {address}: Address already in use" in result.stderr


def test_the_name_comes_from_the_flag_then_the_environment_then_the_file(make_agent):
    agent = make_agent()
    agent.env["GPUINV_NODE_NAME"] = "from-environment"
    agent.once()
    assert agent.inventory()["node"]["hostname"] == "from-environment"
    agent.once("--node-name", "from-flag")
    assert agent.inventory()["node"]["hostname"] == "from-flag"
    assert "one line" in agent.once("--node-name", "a\nb", status=2).stderr


def test_the_driver_is_found_under_another_root_through_its_absolute_links(make_agent, tmp_path):
    agent = make_agent()
    del agent.env["LD_LIBRARY_PATH"]
    folder = tmp_path / f"usr/lib/{os.uname().machine}-linux-gnu"
    folder.mkdir(parents=True)
    for name in "libcuda.so.1", "libnvidia-ml.so.1":
        shutil.copy(agent.node.folder / "lib" / name, tmp_path)
        (folder / name).symlink_to(f"/{name}")
    agent.once("--driver-root", f"{tmp_path}/none:{tmp_path}")
    probes = {probe["name"]: probe for probe in agent.inventory()["probes"]}
    for name in "nvml", "cuda":
        assert probes[name]["status"] == "ok"
        assert probes[name]["library"].startswith(f"{tmp_path}/lib")


def test_gpus_are_tested_with_the_driver_and_the_compiler_of_another_root(machine, tmp_path):
    compiler = "libnvidia-ptxjitcompiler.so.1"
    node = machine("h100", "[gpu0]", f"cuda.compiler = {compiler}")
    (tmp_path / "lib64").mkdir()
    for name in "libcuda.so.1", "libnvidia-ml.so.1":
        shutil.copy(node.folder / "lib" / name, tmp_path / "lib64")
    shutil.copy(BUILD / "fakes/fake_ptx_compiler.so", tmp_path / "lib64" / compiler)
    (tmp_path / "config.yaml").write_text("state_dir: state\nrun_dir: run\n")
    in_pod = {"LD_LIBRARY_PATH": "", "GPUINV_DRIVER_ROOT": str(tmp_path)}
    assert "passed" in node.run("--config", tmp_path / "config.yaml", "test", env=in_pod).stdout


def test_cleaning_up_fails_where_the_api_server_is_away(in_pod):
    agent, flags, server = in_pod
    server.close()
    assert "cannot list the Nodes" in agent.run(*flags, "--clean-up", "a/b", status=1).stderr


def test_an_api_server_that_hangs_delays_neither_scans_nor_reports(in_pod, collector):
    agent, flags, server = in_pod
    agent.configure(collectors=[{"url": collector.url}])
    agent.start(*flags)
    server.settimeout(30)
    with server.accept()[0]:
        asked = time.monotonic()
        report = agent.scan()["report_id"]
        wait_for(lambda: report in collector.stored)
        # Only a machine too busy for this test lets the request's 15 s pass first.
        assert "kubernetes: cannot" not in agent.log() or time.monotonic() - asked > 14
        agent.stop()


def test_once_fails_where_the_node_could_not_be_told(in_pod):
    agent, flags, server = in_pod
    server.close()
    assert "kubernetes: cannot read the Node" in agent.once(*flags, status=1).stderr
    assert agent.inventory()["devices"]


def test_what_a_pod_lacks_is_named(in_pod):
    agent, flags, _ = in_pod
    agent.env["KUBERNETES_SERVICE_HOST"] = ""
    assert "needs KUBERNETES_SERVICE_HOST" in agent.once(*flags, status=1).stderr
    del agent.settings["node_name"]
    agent.configure()
    assert "--node-name" in agent.once(*flags, status=1).stderr


class OneNode(Handler):
    """An API server with one Node, of which it keeps only the taints and the status."""

    def do_GET(self):
        metadata = {"name": "gpu017", "uid": "1", "resourceVersion": "1"}
        body = json.dumps({"metadata": metadata, "spec": self.server.spec}).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_PATCH(self):
        patch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.spec |= patch.get("spec", {})
        self.server.status |= patch.get("status", {})
        self.do_GET()


@pytest.fixture
def api(in_pod, tmp_path):
    agent = in_pod[0]
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*issue(tmp_path, "localhost", "ca"))
    with MockCollector(tls) as server:
        server.RequestHandlerClass, server.spec, server.status = OneNode, {}, {}
        agent.env["KUBERNETES_SERVICE_HOST"] = "localhost"
        agent.env["KUBERNETES_SERVICE_PORT"] = str(server.server_port)
        yield server


def test_a_node_is_in_service_again_once_tainting_is_turned_off(in_pod, api):
    agent, flags, _ = in_pod

    def taints_and_service(*more):
        agent.once(*flags, *more)
        service = json.loads(agent.gpuinv("--json").stdout)["service"]
        return len(api.spec.get("taints", [])), service and service["state"]

    agent.node.change("[gpu0]", "nvml.fault = 15")
    assert taints_and_service() == (0, None)
    assert taints_and_service("--taint") == (1, "drained")
    assert taints_and_service() == (0, "in_service")


def test_without_the_brake_only_a_stated_fault_asks_for_a_remedy(in_pod, api):
    agent, flags, _ = in_pod

    def conditions():
        agent.once(*flags)
        return [(one["status"], one["reason"]) for one in api.status["conditions"]]

    agent.configure(expect_gpus=16)
    assert conditions() == [("False", "TooFewGpus"), ("False", "DrainWithheld")]
    agent.node.change("[nvidia]", "nvml.init = error 18", "cuda.init = error 803")
    assert conditions()[1] == ("False", "None")  # A driver upgrade opens no way around the brake.
    agent.node.change("[nvidia]", "nvml.init = -", "cuda.init = -", "[gpu0]", "nvml.fault = 15")
    assert conditions() == [("False", "DeviceLost"), ("True", "Reboot")]
