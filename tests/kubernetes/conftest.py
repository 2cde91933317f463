"""A real control plane, and a stand-in for the kubelet. tests/node has real pods, but slowly."""

import base64
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.agent import wait_for
from support.programs import BUILD, ROOT, run

CHART = ROOT / "packaging/helm/gpuinv"
ACCOUNT = "var/run/secrets/kubernetes.io/serviceaccount"


def name_in(archive):
    (image,) = json.loads(run("tar", "-xOf", archive, "index.json").stdout)["manifests"]
    return image["annotations"]["io.containerd.image.name"]


class Cluster:
    def kubectl(self, *arguments, **options):
        return run("kubectl", "-n", "gpuinv", *arguments, **options)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", "-o", "json", *arguments).stdout)

    def until(self, condition):
        return wait_for(condition, 60, pause=0.3)

    def install(self, values=None, chart=CHART, earlier_values="--reset-values"):
        command = ["upgrade", "--install", "gpuinv", chart, "-n", "gpuinv", "--create-namespace"]
        run("helm", *command, earlier_values, "-f-", input=json.dumps(values or {}))
        # No pod becomes ready, so no rolling update goes on by itself.
        self.kubectl("delete", "pods", "--all", "--force")

    def pod(self, program, node=None):
        def found():
            pods = self.get("pods", "-l", f"app.kubernetes.io/name=gpuinv-{program}")["items"]
            return [pod for pod in pods if node in (None, pod["spec"].get("nodeName"))]

        return self.until(found)[0]

    def token(self, pod):
        bound = ["--bound-object-kind", "Pod", "--bound-object-name", pod["metadata"]["name"]]
        return self.kubectl("create", "token", pod["spec"]["serviceAccountName"], *bound).stdout


class Container:
    """A pod's program in its image's unpacked root, with the pod's arguments and files."""

    def __init__(self, cluster, pod, images, folder, machine=None):
        self.cluster, self.pod, self.machine = cluster, pod, machine
        (self.spec,) = pod["spec"]["containers"]
        (archive,) = (file for file in images.iterdir() if name_in(file) == self.spec["image"])
        tag = self.spec["image"].split(":")[1]
        (folder / "layout").mkdir()
        run("tar", "-xf", archive, "-C", folder / "layout")
        run("umoci", "unpack", "--image", f"{folder}/layout:{tag}", folder / "bundle")
        self.image = json.loads((folder / "bundle/config.json").read_text())["process"]
        self.root = folder / "bundle/rootfs"
        self.log = folder / "log"
        self.process = None
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in self.spec["volumeMounts"]:
            self.fill(self.root / mount["mountPath"][1:], volumes[mount["name"]])

    def fill(self, folder, volume):
        if volume.get("hostPath", {}).get("path") == "/":
            return folder.symlink_to(self.machine.sysroot)
        folder.mkdir(parents=True, exist_ok=True)
        os.chown(folder, self.image["user"]["uid"], 0)
        if folder == self.root / ACCOUNT:
            shutil.copy(Path(os.environ["WITH_KUBERNETES_DIR"], "ca.crt"), folder)
            return self.set_token(self.cluster.token(self.pod))
        for source in volume.get("projected", {}).get("sources", [volume]):
            for kind, decode in ("configMap", str.encode), ("secret", base64.b64decode):
                if kind in source:
                    data = self.cluster.get(kind, source[kind]["name"])["data"]
                    keys = [item["key"] for item in source[kind].get("items", [])]
                    for key in keys or data:
                        (folder / key).write_bytes(decode(data[key]))

    def set_token(self, token):
        (self.root / ACCOUNT / "token").write_text(token)

    def start(self):
        env = {name: value for name, value in os.environ.items() if "KUBERNETES_SERVICE" in name}
        for variable in self.spec.get("env", []):
            env[variable["name"]] = variable.get("value") or self.pod["spec"]["nodeName"]
        self.env = env
        shared = ["/proc", "/dev"]
        if self.machine:
            env["GPUINV_FAKE_SCRIPT"] = self.machine.env["GPUINV_FAKE_SCRIPT"]
            shared.append(self.machine.folder)
        # In place of the cluster's DNS and proxy.
        (self.root / "etc/hosts").write_text("127.0.0.1 gpuinv-collector.gpuinv.svc\n")
        mounts = "".join(f"mount --mkdir --rbind {path} {self.root}{path}; " for path in shared)
        enter = ["unshare", "--mount", "sh", "-ec", mounts + 'exec "$@"', "sh", "chroot"]
        enter += ["--userspec={uid}:{gid}".format(**self.image["user"]), self.root]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*enter, *self.image["args"], *self.spec.get("args", [])],
                env=env | {"PATH": "/usr/bin:/usr/sbin"},
                stderr=log,
            )
        return self

    def gpuinv(self, *arguments):
        """As `kubectl exec` would run it."""
        enter = ["nsenter", "--target", self.process.pid, "--mount", "--root", "--wd"]
        run(*enter, "/usr/bin/gpuinv", "--sysroot", "/host", *arguments, env=self.env)

    def scan(self):
        self.process.send_signal(signal.SIGUSR1)

    def wait_for_log(self, text, times=1):
        self.cluster.until(lambda: self.log.read_text().count(text) >= times)

    def stop(self):
        self.process.terminate()
        self.wait()

    def wait(self):
        assert self.process.wait(60) == 0, self.log.read_text()


@pytest.fixture(scope="session")
def cluster():
    if "WITH_KUBERNETES_DIR" not in os.environ:
        pytest.skip("slow: run scripts/test-kubernetes")
    return Cluster()


@pytest.fixture(scope="session")
def images(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    version = run(BUILD / "bin/gpuinv", "--version").stdout.split()[1]
    run(ROOT / "packaging/image/build", BUILD, version, folder, timeout=600)
    return folder


@pytest.fixture
def start(cluster, images, tmp_path_factory):
    """start("agent", "big", machine) or start("collector"): a running Container."""
    containers = []

    def start(program, node=None, machine=None):
        folder = tmp_path_factory.mktemp(program)
        containers.append(Container(cluster, cluster.pod(program, node), images, folder, machine))
        return containers[-1].start()

    yield start
    for container in containers:
        print(container.log.read_text())
        container.stop()
