"""The chart, the images and the agent on a real control plane, which the tests share in order."""

import base64
import json
import os
import shutil
import socket
import ssl
import subprocess
import urllib.request

import pytest

from support import kernel
from support.certificates import issue
from support.machine import Machine
from support.programs import ROOT, run

OURS = "gpuinv.feature.node.kubernetes.io/"
TAINT = {"key": OURS + "unhealthy", "effect": "NoSchedule"}
FOREIGN_TAINT = {"key": "example.org/spot", "effect": "PreferNoSchedule"}
LOST = ["[gpu2]", "nvml.fault = 15"]
RELEASED = "f51b7e2"  # 0.2.0
THEIRS = "nvidia.com/gpu.product"  # A label that another program has set.


class OperatorMachine(Machine):
    """Its driver is where the GPU Operator puts it."""

    def change(self, *lines):
        super().change(*lines)
        folder = self.sysroot / "run/nvidia/driver/usr/lib64"
        folder.mkdir(parents=True)
        for link in self.folder.glob("lib/*.so.1"):
            shutil.copy(link, folder / link.resolve().name)
            (folder / link.name).symlink_to(link.resolve().name)


@pytest.fixture
def machine(tmp_path_factory):
    return lambda name, *changes: OperatorMachine(tmp_path_factory.mktemp("node"), name, changes)


def labels(cluster, name="big"):
    return cluster.get("node", name)["metadata"]["labels"]


def taints(cluster):
    return cluster.get("node", "big")["spec"].get("taints", [])


def condition(cluster, kind="GpuHealthy"):
    conditions = cluster.get("node", "big")["status"]["conditions"]
    return {one["type"]: one for one in conditions}.get(kind, {})


def events(cluster, reason):
    selector = f"--field-selector=involvedObject.name=big,reason={reason}"
    return cluster.get("events", "-n", "default", selector)["items"]


def await_health(cluster, health, name="big"):
    cluster.until(lambda: labels(cluster, name).get(OURS + "health") == health)


def await_report(cluster, tokens, trust):
    request = urllib.request.Request(
        f"{'https' if trust else 'http'}://127.0.0.1:8790/api/v1/nodes.csv",
        headers={"Authorization": b"Bearer " + base64.b64decode(tokens["read-token"])},
    )
    cluster.until(lambda: b'"big"' in urllib.request.urlopen(request, context=trust).read())


def submit(cluster, name):
    """A pod that needs more than 40,000 MiB of GPU memory."""
    wish = {"key": OURS + "memory-mib", "operator": "Gt", "values": ["40000"]}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [wish]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    overrides = json.dumps({"spec": {"affinity": affinity}})
    cluster.kubectl("run", name, "--image=localhost/job", f"--overrides={overrides}")
    return lambda: cluster.get("pod", name)


def test_the_default_values_label_the_node_and_never_taint_it(cluster, start, machine):
    cluster.install()
    node = machine("h100x8")
    agent = start("agent", "big", node)
    await_health(cluster, "ok")
    printed = dict(line.split("=") for line in node.run("labels").stdout.splitlines())
    others = {"kubernetes.io/hostname": "big", "kubernetes.io/os": "linux"}
    assert printed[OURS + "count"] == "8" and printed.items() <= labels(cluster).items()
    assert others.items() <= labels(cluster).items()
    assert condition(cluster)["status"] == condition(cluster, "Ready")["status"] == "True"
    assert b"gpuinv_gpu_info" in urllib.request.urlopen("http://127.0.0.1:8791/metrics").read()

    node.change(*LOST)
    agent.scan()
    await_health(cluster, "critical")
    assert taints(cluster) == []
    assert "kubernetes: cannot" not in agent.log.read_text()


def test_a_failed_gpu_keeps_the_next_pod_off_until_it_is_mended(cluster, start, machine):
    cluster.install({"agent": {"taint": True}})
    cluster.kubectl("taint", "node", "big", "example.org/spot:PreferNoSchedule")
    cluster.kubectl("label", "node", "big", "example.org/rack=b12")
    small = start("agent", "small", machine("mixed"))
    await_health(cluster, "ok", "small")
    small.stop()  # The two share a network here, and so a port.
    node = machine("h100x8")
    agent = start("agent", "big", node)
    await_health(cluster, "ok")
    first = submit(cluster, "first")
    assert cluster.until(lambda: first()["spec"].get("nodeName")) == "big"

    node.change(*LOST)
    agent.scan()
    await_health(cluster, "critical")
    assert taints(cluster) == [FOREIGN_TAINT, TAINT]
    sick = condition(cluster)
    assert (sick["status"], sick["reason"]) == ("False", "DeviceLost")
    remedy = condition(cluster, "GpuRemedyWanted")
    assert (remedy["status"], remedy["reason"]) == ("True", "Reboot")
    assert labels(cluster)[OURS + "finding.device_lost"] == "critical"
    second = submit(cluster, "second")
    (why,) = cluster.until(lambda: second()["status"].get("conditions"))
    assert "untolerated taint" in why["message"] and "nodeName" not in second()["spec"]

    agent.stop()
    agent.start()
    cluster.until(lambda: condition(cluster)["lastHeartbeatTime"] != sick["lastHeartbeatTime"])
    assert condition(cluster)["lastTransitionTime"] == sick["lastTransitionTime"]

    agent.gpuinv("pause")
    agent.scan()
    await_health(cluster, "unknown")
    assert condition(cluster)["status"] == "Unknown" and TAINT in taints(cluster)

    node.change("[gpu2]", "nvml.fault = -")
    agent.gpuinv("resume")
    agent.scan()
    await_health(cluster, "ok")
    assert cluster.until(lambda: second()["spec"].get("nodeName")) == "big"
    assert taints(cluster) == [FOREIGN_TAINT]
    assert OURS + "finding.device_lost" not in labels(cluster)
    assert labels(cluster)["example.org/rack"] == "b12"
    assert cluster.until(lambda: len(events(cluster, "GpusAreHealthy")) == 2)
    assert len(events(cluster, "DeviceLost")) == 2  # One is of the test before.
    assert "kubernetes: cannot" not in agent.log.read_text()


def test_a_fault_is_one_event_through_a_rotated_token_and_a_restart(cluster, start, machine):
    node = machine("h100x8")
    agent = start("agent", "big", node)
    agent.wait_for_log("scanned")
    agent.set_token("expired")
    kernel.log(node, kernel.xid(48, kernel.DOUBLE_BIT))
    agent.wait_for_log("HTTP 401")
    agent.set_token(cluster.token(agent.pod))
    agent.wait_for_log("the Node is current again")
    assert TAINT in taints(cluster)
    agent.stop()
    kernel.log(node, kernel.xid(48, kernel.DOUBLE_BIT), at=86001)
    agent.start()
    cluster.until(lambda: [event["count"] for event in events(cluster, "Xid48")] == [2])
    assert "0000:3a:00.0: Xid 48" in cluster.kubectl("describe", "node", "big").stdout
    agent.gpuinv("clear", "--all")
    cluster.until(lambda: TAINT not in taints(cluster))


@pytest.mark.parametrize(
    "node, part, patch, refusal",
    [
        ("big", "status", {"metadata": {"labels": {OURS + "extra": None}}}, None),
        ("small", "status", {"metadata": {"labels": {OURS + "health": "x"}}}, "its own pod"),
        ("small", "", {"spec": {"taints": [TAINT]}}, "its own pod"),
        ("big", "status", {"metadata": {"labels": {"example.org/rack": None}}}, "own labels"),
        ("big", "", {"metadata": {"labels": {"example.org/new": "x"}}}, "own labels"),
        ("big", "", {"spec": {"taints": []}}, "own taint"),
        ("big", "", {"spec": {"unschedulable": True}}, "own taint"),
        ("big", "", {"spec": {"podCIDR": "192.0.2.128/25"}}, "own taint"),
        ("big", "status", {"status": {"conditions": []}}, "own condition"),
    ],
)
def test_the_policy_keeps_a_pod_to_its_own(cluster, node, part, patch, refusal):
    answer = patch_as_agent(cluster, node, part, patch)
    assert refusal in answer["message"] if refusal else answer["kind"] == "Node"


def patch_as_agent(cluster, node, part, patch):
    url = "https://{KUBERNETES_SERVICE_HOST}/api/v1/nodes/".format(**os.environ)
    answer = run(
        *("curl", "-sS", "--cacert", os.environ["WITH_KUBERNETES_DIR"] + "/ca.crt", "-X", "PATCH"),
        *("-H", f"Authorization: Bearer {cluster.token(cluster.pod('agent', 'big')).strip()}"),
        *("-H", "Content-Type: application/merge-patch+json", "-d", json.dumps(patch)),
        f"{url}{node}/{part}".rstrip("/"),
    )
    return json.loads(answer.stdout)


def test_gfd_labels_leave_those_of_others_and_outlast_a_blind_scan(cluster, start, machine):
    cluster.install({"agent": {"taint": True, "config": {"kubernetes": {"gfd": True}}}})
    cluster.kubectl("label", "node", "big", "nvidia.com/gpu.product=theirs")
    agent = start("agent", "big", machine("h100x8"))
    agent.wait_for_log("scanned")
    cluster.until(lambda: agent.scan() or labels(cluster).get("nvidia.com/gpu.count") == "8")
    before = labels(cluster)
    assert before["nvidia.com/gpu.product"] == "theirs" and OURS + "count" not in before
    agent.gpuinv("pause")
    agent.scan()
    cluster.until(lambda: condition(cluster)["status"] == "Unknown")
    assert labels(cluster) == before


def test_turning_gfd_and_the_taint_off_takes_back_what_they_set(cluster, start, machine):
    cluster.install({"agent": {"taint": True}})
    node = machine("h100x8", *LOST)
    agent = start("agent", "big", node)
    cluster.until(lambda: TAINT in taints(cluster))
    await_health(cluster, "critical")
    assert [name for name in labels(cluster) if "nvidia.com" in name] == [THEIRS]
    theirs = {"metadata": {"labels": {THEIRS: None}}}
    assert "own labels" in patch_as_agent(cluster, "big", "status", theirs)["message"]
    agent.stop()
    assert TAINT in taints(cluster) and condition(cluster)

    cluster.install()
    start("agent", "big", node)
    cluster.until(lambda: TAINT not in taints(cluster))
    assert labels(cluster)[OURS + "health"] == "critical"
    answer = patch_as_agent(cluster, "big", "", {"spec": {"taints": [*taints(cluster), TAINT]}})
    assert "agent.taint is off" in answer["message"]


@pytest.mark.parametrize("is_on", [False, True])
def test_metrics_leave_the_node_only_when_switched_on(cluster, start, machine, is_on):
    cluster.install({"agent": {"metrics": True}} if is_on else {})
    start("agent", "big", machine("h100x8")).wait_for_log("scanned")
    for address, answers in ("127.0.0.1", True), (os.environ["KUBERNETES_SERVICE_HOST"], is_on):
        with socket.socket() as client:
            assert (client.connect_ex((address, 8791)) == 0) == answers


@pytest.mark.parametrize("tls", ["made", "given", "plaintext"])
def test_the_agents_report_to_the_charts_collector(cluster, start, machine, tmp_path, tls):
    values = {"agent": {"config": {"kubernetes": {"gfd": True}}}, "collector": {"enabled": True}}
    if tls == "given":
        certificate, key = issue(tmp_path, "gpuinv-collector.gpuinv.svc")
        files = {"tls.crt": certificate, "tls.key": key, "ca.crt": certificate}
        sources = [f"--from-file={name}={file}" for name, file in files.items()]
        cluster.kubectl("create", "secret", "generic", "web", *sources)
        values["collector"]["tlsSecret"] = "web"
    if tls == "plaintext":
        values["collector"]["plaintext"] = True

    def secrets_after_install():
        cluster.install(values)
        secrets = cluster.get("secrets", "-l", "owner!=helm")["items"]
        return {secret["metadata"]["name"]: secret["data"] for secret in secrets}

    secrets = secrets_after_install()
    assert secrets_after_install() == secrets
    assert ("gpuinv-tls" in secrets) == (tls == "made")
    start("collector").wait_for_log("listening")
    agent = start("agent", "big", machine("h100x8"))
    assert not list(agent.root.glob("etc/*/read-token")) + list(agent.root.glob("etc/*/tls.key"))
    trust = None
    if tls != "plaintext":
        trust = ssl.create_default_context(cafile=agent.root / "etc/gpuinv-collector/ca.crt")
        trust.check_hostname = tls == "made"  # That one is valid through a port-forward too.
    await_report(cluster, secrets["gpuinv-tokens"], trust)


def test_the_last_releases_chart_upgrades_with_its_values_and_tokens(
    cluster, start, machine, tmp_path
):
    run("git", "-C", ROOT, "archive", "-o", tmp_path / "old.tar", RELEASED, "packaging/helm")
    run("tar", "-xf", tmp_path / "old.tar", "-C", tmp_path)
    cluster.install({"collector": {"enabled": True}}, tmp_path / "packaging/helm/gpuinv")
    tokens = cluster.get("secret", "gpuinv-tokens")["data"]
    cluster.install(earlier_values="--reuse-values")
    assert cluster.get("secret", "gpuinv-tokens")["data"] == tokens
    start("collector").wait_for_log("listening")
    agent = start("agent", "big", machine("h100x8"))
    trust = ssl.create_default_context(cafile=agent.root / "etc/gpuinv-collector/ca.crt")
    await_report(cluster, tokens, trust)


def uninstall(cluster, start):
    """Stands in for the kubelet that would run the Job which Helm waits for."""
    with subprocess.Popen(["helm", "uninstall", "gpuinv", "-n", "gpuinv"]) as helm:
        job = start("clean-up")
        job.wait()
        done = ["--subresource=status", "--patch", "status: {phase: Succeeded}"]
        cluster.kubectl("patch", "pod", job.pod["metadata"]["name"], *done)
    assert helm.returncode == 0


def test_uninstalling_leaves_nothing_of_ours_but_on_the_nodes_of_another_release(cluster, start):
    theirs = ["--set", r"agent.nodeSelector.kubernetes\.io/hostname=small,agent.port=8792"]
    run(
        "helm",
        "install",
        "gpuinv",
        ROOT / "packaging/helm/gpuinv",
        "-n",
        "pool",
        "--create-namespace",
        *theirs,
    )
    pods = ["get", "pods", "-n", "pool", "--field-selector=spec.nodeName=small"]
    cluster.until(lambda: cluster.kubectl(*pods).stdout)
    cluster.kubectl("taint", "node", "big", f"{TAINT['key']}:NoSchedule", "--overwrite")
    cluster.kubectl("label", "node", "big", f"{OURS}health=edited", "--overwrite")
    uninstall(cluster, start)
    assert OURS + "health" in labels(cluster, "small")
    assert not [name for name in labels(cluster) if name.startswith(OURS)]
    assert [name for name in labels(cluster) if "nvidia.com" in name] == [THEIRS]
    assert taints(cluster) == [FOREIGN_TAINT]
    conditions = cluster.get("node", "big")["status"]["conditions"]
    assert [one["type"] for one in conditions] == ["Ready"]
    assert "clean-up" not in cluster.kubectl("get", "clusterroles,clusterrolebindings").stdout
    run("helm", "uninstall", "gpuinv", "-n", "pool", "--no-hooks")
