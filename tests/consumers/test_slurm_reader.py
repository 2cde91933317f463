"""gpuinv slurm check beside a real Slurm: both read the same files alike."""

import json
import random
import re
import shlex

import pytest

from support.programs import GPUINV, ROOT, gpuinv, run
from support.slurm import RIGS, as_large_as_this_host, on_slurm, require_slurm

require_slurm()


class Writer:
    """Node lines as people type them, with every liberty that Slurm's syntax gives."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names = []

    def number(self, *choices):
        value = self.pick(choices)
        return self.pick([f"{value}"] * 4 + [f"0{value:o}", f"0x{value:x}", f'"{value}"'])

    def gres(self):
        forms = ["gpu:{t}:{n}", "gpu:{t}", "gpu:{t}:{n}(S:0)"]
        entries = [
            self.pick(forms).format(t=self.pick(["a100", "H100_80G", "t.4"]), n=n)
            for n in self.random.sample(range(1, 9), self.pick([1, 2, 3]))
        ]
        typed = ",".join(entries + self.pick([[], ["bw:2K"], ["other:1"]]))
        return self.pick([typed, typed, f'"{typed}"', "gpu", "gpu:4", "gpu:1K", '""'])

    def keys(self):
        keys = {
            self.pick(["CPUs", "Procs"]): self.number(12, 16, 24, 64),
            self.pick(["Sockets", "SocketsPerBoard"]): self.number(1, 2, 4),
            "Boards": self.number(1, 1, 2),
            "CoresPerSocket": self.number(1, 4, 8, 12),
            "ThreadsPerCore": self.number(1, 2),
            "RealMemory": self.pick([self.number(100, 64000), "2k"]),
            "Gres": self.gres(),
            self.pick(["Feature", "Features"]): self.pick(["a,b", "x\\#y", '"k:v"']),
            "Weight": self.number(1, 50),
        }
        chosen = self.random.sample(sorted(keys.items()), self.random.randrange(7))
        return chosen + self.pick([[]] * 5 + [[("RealMemory", "77")]])

    def host_list(self):
        stem = f"n{len(self.names)}"
        text, names = self.pick(
            [
                ("{0}", "{0}"),
                ("{0}x[08-10]", "{0}x08 {0}x09 {0}x10"),
                ("{0}x[9-10,012]", "{0}x9 {0}x10 {0}x012"),
                ("{0}r[1-2]c[01-02]", "{0}r1c01 {0}r1c02 {0}r2c01 {0}r2c02"),
                ('"{0}a {0}b,{0}c[3]"', "{0}a {0}b {0}c3"),
            ]
        )
        self.names += names.format(stem).split()
        return text.format(stem)

    def line(self):
        is_default = self.random.random() < 0.1
        name = self.pick(["DEFAULT", "default"]) if is_default else self.host_list()
        text = self.pick(["", "", "  ", "\t"])
        address = [] if is_default else [("NodeAddr", "127.0.0.1")]
        for key, value in [("NodeName", name), *address, *self.keys()]:
            key = self.pick([key, key, key.lower(), key.upper()])
            text += key + self.pick(["="] * 5 + [" = ", "= "]) + value
            text += self.pick([" "] * 6 + ["\t", " \\\n  ", " \\ # why\n", " \\\r\n"])
        return text + self.pick(["\n", "\n", "\r\n", "# Gres=gpu:9\n", "\n#NodeName=x \\\n"]) + "\n"

    def write(self, folder):
        for name, after in ("a", "Include b.conf\n"), ("b", ""):
            lines = [self.line() for _ in range(40)]
            lines.insert(20, after)
            (folder / f"{name}.conf").write_bytes("".join(lines).encode())


def as_slurm_shows(line):
    keys = dict(word.split("=", 1) for word in reversed(line.split()) if "=" in word)
    gpus = {}
    for entry in keys["Gres"].split(","):
        if found := re.fullmatch(r"gpu(?::([A-Za-z][^:]*))?(?::(\d+)(K?))?(\(.*)?", entry):
            count = int(found[2] or 1) * (1024 if found[3] else 1)
            gpus[found[1]] = gpus.get(found[1], 0) + count
    numbers = ("CPUTot", "Sockets", "CoresPerSocket", "ThreadsPerCore", "RealMemory")
    return keys["NodeName"], ([int(keys[key]) for key in numbers], gpus)


def as_gpuinv_shows(node):
    numbers = ("cpus", "sockets", "cores_per_socket", "threads_per_core", "real_memory_mib")
    gpus = {entry["type"]: entry["count"] for entry in node["gpus"]}
    return node["name"], ([node[key] for key in numbers], gpus)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_both_make_the_same_of_random_node_lines(machine, tmp_path, seed):
    writer = Writer(seed)
    writer.write(tmp_path)
    settings = f"Include {tmp_path}/a.conf\nGresTypes=gpu,bw\n"
    node = machine("h100", *as_large_as_this_host())
    env = {"WITH_SLURM_EXTRA": settings, "WITH_SLURM_LENIENT": "1"}
    theirs = dict(map(as_slurm_shows, on_slurm(node, "scontrol -o show nodes", env=env)))
    del theirs["gpu001"]

    (tmp_path / "slurm.conf").write_text(settings)
    (tmp_path / "nodes").mkdir()
    inventory = machine("no-gpu").inventory("--quick")
    for name in writer.names:
        inventory["node"]["hostname"] = name
        (tmp_path / f"nodes/{name}.json").write_text(json.dumps(inventory))
    words = "--conf", tmp_path / "slurm.conf", "--from", tmp_path / "nodes", "--config", "/dev/null"
    answer = json.loads(gpuinv("slurm", "check", "--json", *words, status=None).stdout)
    assert [problem for problem in answer["problems"] if problem["code"] == "refused"] == []
    assert len(theirs) > 100 and dict(map(as_gpuinv_shows, answer["nodes"])) == theirs


def test_both_refuse_the_same_lines(machine, tmp_path):
    line = "NodeName=a[1-2] CPUs=4 RealMemory=100 Features=x,y Weight=1"
    lines = [
        "NodeName=DEFAULT NodeAddr=b",
        "NodeName=DEFAULT NodeHostname=b",
        " Include a",
        "Include a",
    ]
    lines += [
        "GresTypes=gpu, mps",
        "GresTypes=gpu MaxJobCount=9",
        "GresTypes=",
        "CPUs=4 NodeName=a",
    ]
    chance = random.Random(1)
    for at in chance.choices(range(len("NodeName=a[1-2] "), len(line)), k=60):
        lines.append(
            line[:at] + chance.choice(["", " ", "=", '"', "#", "\\", "G", "+"]) + line[at + 1 :]
        )
    saved, conf = machine("no-gpu").save(), tmp_path / "slurm.conf"
    verdicts = {}
    for text in lines:
        conf.write_text(f"ClusterName=c\nSlurmctldHost=localhost\n{text}\n")
        theirs = run(
            "scontrol", "show", "hostnames", "a", env={"SLURM_CONF": str(conf)}, status=None
        )
        words = "--conf", conf, "--from", saved, "--config", "/dev/null", "--json"
        verdicts[text] = (
            theirs.returncode != 0,
            '"refused"' in gpuinv("slurm", "check", *words, status=None).stdout,
        )
    assert [text for text, (theirs, ours) in verdicts.items() if theirs != ours] == []
    assert {theirs for theirs, _ in verdicts.values()} == {True, False}


FIRST, SECOND = "Name=gpu File=/dev/nvidia1", "Name=gpu File=/dev/nvidia0"


@pytest.mark.parametrize(
    "gres, lines",
    [
        ("gpu:2", f"{FIRST} Type=a\n{SECOND} Type=b"),
        ("gpu:1", f"{FIRST}\n{SECOND}"),
        ("gpu:a:2", f"{FIRST}\n{SECOND}"),
        ("gpu:a100:2", f"{FIRST} Type=nvidia_a100\n{SECOND} Type=nvidia_a100"),
        ("gpu:2", f"{FIRST} Type=a\n{SECOND}"),
        ("gpu:2", "Name=gpu Count=2"),
        ("gpu:2", f"{FIRST}\nNodeName=gpu1 {SECOND}"),
        ("gpu:2", f"{FIRST} Links=-1,0,0\n{SECOND} Links=0,-1,0"),
        ("gpu:a:2", f"{FIRST} Type=a Links=-1,0,0\n{SECOND} Type=a"),
        ("gpu:2", f"{FIRST} Links=-1\n{SECOND} Cores=99"),
        ("gpu:2", f"{FIRST}\n{SECOND} Flags=amd_gpu_env"),
    ],
)
def test_critical_is_what_slurm_refuses(machine, tmp_path, gres, lines):
    node = machine("mixed", "[gpu1]", "present = no", "[gpu2]", "minor = 0")
    (tmp_path / "gres.conf").write_text(lines + "\n")
    (tmp_path / "node.conf").write_text(f"NodeName=gpu001 Gres={gres}\n")
    (tmp_path / "slurm.conf").write_text("GresTypes=gpu\nInclude node.conf\n")
    rig = RIGS / "with-slurm", tmp_path / "gres.conf", tmp_path / "node.conf", "--", "true"
    theirs = run(*rig, env={"WITH_SLURM_LENIENT": "1"}, status=None, timeout=240)
    ours = node.run("slurm", "check", "--conf", tmp_path / "slurm.conf", status=None)
    assert (theirs.returncode, ours.returncode) in [(0, 0), (0, 1), (120, 2)], theirs.stderr


def on_fake(node, *words):
    variables = [f"{key}={value}" for key, value in node.env.items()]
    flags = "--sysroot", node.sysroot, "--config", "/dev/null"
    return f"env PATH={GPUINV.parent}:$PATH {shlex.join(map(str, [*variables, *words, *flags]))}"


def test_a_controller_that_expects_eight_drains_a_node_with_seven(machine):
    eight = machine("h100x8", *as_large_as_this_host())
    seven = machine("h100x8", *as_large_as_this_host(), "[gpu7]", "present = no")
    script = ROOT / "packaging/snippets/slurm-health-check"
    state = "sinfo -h -o '%T %E'"
    lines = on_slurm(
        eight,
        f"""export SLURMD_NODENAME=gpu001
        {on_fake(eight, "gpuinv", "slurm", "check", "--controller")}
        {on_fake(eight, script, "--slurm")} >&2; {state}
        {on_fake(seven, script)} >&2; {state}
        sed -i s/gpu:h100:8/gpu:h100:7/ $SLURM_CONF
        echo AutoDetect=nvml >$WITH_SLURM_DIR/gres.conf
        {on_fake(seven, "gpuinv", "slurm", "check")}
        {on_fake(seven, "gpuinv", "slurm", "check", "--controller")} || echo $?
        {on_fake(seven, script, "--slurm")} >&2; {state}""",
    )
    assert lines[:2] == ["idle none"] * 2
    assert "critical: gpu001: the controller expects 8 GPUs and the node has 7" in lines[2]
    assert "controller has Gres=gpu:h100:8 where the file has Gres=gpu:h100:7" in lines[3]
    assert lines[4] == "2" and lines[5].startswith("drained slurm_mismatch: slurm.conf:")


def test_a_sites_own_types_features_and_keys_are_taken(machine, tmp_path):
    (tmp_path / "config.yaml").write_text(
        """labels: {rack: B 12}
slurm:
  types: {NVIDIA H100 80GB HBM3: H100_80G}
  features: [ib, "rack:{rack}"]
  node_keys: {weight: 70}"""
    )
    script = (
        "srun --gres=gpu:H100_80G:1 -C 'ib&rack:B_12' printenv CUDA_VISIBLE_DEVICES; sinfo -h -o %w"
    )
    node = machine("h100", *as_large_as_this_host())
    assert on_slurm(node, script, "--config", tmp_path / "config.yaml") == ["0", "70"]
