"""Whether `gpuinv test` takes a GPU whose driver reports neither processes nor used memory."""

import json
import os

import pytest

from support.gpu_test import read_run
from support.kernel import job, process
from support.programs import GPUINV, lacking, run

ARC = "03:00.0"
SMALL = ["[host]", "virtual = yes", "[gpu1]", "opencl.max_mem_alloc_size = 33554432"]
SMALL += ["opencl.global_mem_size = 134217728", "opencl.max_compute_units = 4"]
ON_THE_HOST = process(2, "kthreadd", uid=0, parent=0)


def hold(node, pid, *files):
    folder = node.node.sysroot / f"proc/{pid}/fd"
    folder.mkdir()
    for number, file in enumerate(files):
        (folder / str(number)).symlink_to(file)
    return folder


def arc_of(node, *flags):
    (gpu,) = node.test(ARC, *flags)["devices"]
    return gpu


@pytest.mark.parametrize("file", ["/dev/dri/renderD129", "/dev/dri/card1"])
def test_one_that_a_process_has_open_is_left_alone(bench, file):
    node = bench("intel", *SMALL, *ON_THE_HOST, *job(4411, 81234))
    hold(node, 4411, "/dev/null", file, file)
    gpu = arc_of(node)
    assert (gpu["detail"], gpu["tests"]) == ("process 4411 is on it; see --force", [])
    built_in, arc, gaudi = json.loads(node.run("status", "--json").stdout)["devices"]
    assert (built_in["processes"], gaudi["processes"]) == ([], None)
    assert [(one["pid"], one["job"]) for one in arc["processes"]] == [(4411, "81234")]
    assert "not_idle" not in node.run("check", "--idle", status=None).stdout


def test_an_idle_one_is_tested_beside_a_monitor_and_a_busy_neighbour(bench):
    node = bench("intel", *SMALL, *ON_THE_HOST, *process(900, "xpumd", uid=0), *job(4411, 81234))
    hold(node, 900, "/dev/dri/renderD128", "/dev/dri/renderD129")
    hold(node, 4411, "/dev/dri/renderD128", "/home/u1042/renderD129")
    gpu = arc_of(node)
    assert (gpu["status"], gpu["was_in_use"]) == ("ok", False)


def test_its_own_probes_do_not_count(bench):
    node = bench("intel", *SMALL, *ON_THE_HOST, *process(900, "gpuinv-probe"))
    hold(node, 900, "/dev/dri/renderD129")
    assert "process 900" in arc_of(node)["detail"]
    adopt = ["sh", "-c", 'echo "PPid: $$" > "$0"; exec "$@"', node.node.sysroot / "proc/900/status"]
    result = run(*adopt, GPUINV, *node.flags, "test", "--json", ARC, env=node.env)
    assert read_run(result.stdout, 0)["status"] == "ok"


def test_a_container_cannot_tell_so_it_takes_force(bench):
    node = bench("intel", *SMALL, *process(2, "bash"))
    gpu = arc_of(node)
    assert gpu["status"] == "unknown" and "may be in use" in gpu["detail"] and not gpu["tests"]
    forced = arc_of(node, "--force")
    assert (forced["status"], forced["was_in_use"]) == ("ok", True)


def test_nor_can_a_user_who_may_not_look_at_every_process(bench):
    node = bench("intel", *SMALL, *ON_THE_HOST, *job(4411, 81234))
    folder = hold(node, 4411, "/dev/null")
    as_user = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    if run(*as_user, "true", status=None).returncode != 0:
        lacking("a way to drop root's capabilities")
    command = [*as_user, GPUINV, *node.flags, "test", ARC]
    assert run(*command, env=node.env).stdout.startswith("OK")
    for mode in (0o000, 0o400):  # Its list is hidden, or only where each link leads.
        folder.chmod(mode)
        result = run(*command, env=node.env, status=None)
        folder.chmod(0o700)
        assert result.returncode == 3 and "may be in use" in result.stdout
