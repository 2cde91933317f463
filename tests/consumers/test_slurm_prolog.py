"""packaging/snippets/slurm-prolog and slurm-epilog on a real Slurm."""

import shlex

import pytest

from support.kernel import process, xid
from support.programs import GPUINV, ROOT, run
from support.slurm import as_large_as_this_host, on_slurm, require_slurm

require_slurm()
STEPS = """
state() { sinfo -h -o '%T %.20E' | tr -d '*' | xargs; }
settle() { while squeue -h -t CG,R | grep -q .; do ((SECONDS < 200)); sleep 0.2; done; }
"""


@pytest.fixture
def node(machine):
    """Two GPUs, whose device files are not in the order of the bus."""
    gone = [line for number in range(8) for line in (f"[gpu{number}]", "present = no")]
    kept = ["[gpu1]", "present = yes", "[gpu2]", "present = yes"]
    return machine("h100x8", *as_large_as_this_host(), *gone, *kept)


def with_script(node, kind, script, *flags, **options):
    words = ["env", *(f"{key}={value}" for key, value in node.env.items()), f"PATH={GPUINV.parent}"]
    words += [ROOT / f"packaging/snippets/slurm-{kind.lower()}", "--sysroot", node.sysroot]
    words += ["--config", node.folder / "config.yaml"]
    program = node.folder / kind
    program.write_text(f"#!/bin/sh\nexec /usr/bin/{shlex.join(map(str, words))}\n")
    program.chmod(0o755)
    (node.folder / "config.yaml").write_text("run_dir: run")
    script = f"cd {node.folder}\n{STEPS}\n{script}"
    return on_slurm(node, script, *flags, env={"WITH_SLURM_EXTRA": f"{kind}={program}"}, **options)


def logging(node, number, line):
    """A shell command. The fake node's clock stands still, so this is always just now."""
    return f"echo '4,{number},86400250000,-;{line}' >>{node.kmsg}"


def test_the_prolog_stops_a_job_only_for_a_critical_finding(node):
    script = f"""
        {logging(node, 0, xid(63))}
        srun --gres=gpu:1 echo warning
        {GPUINV} pause --config config.yaml >&2
        srun --gres=gpu:1 echo pause
        echo 'expect_gpsu: 8' >config.yaml
        srun --gres=gpu:1 echo typo
        {logging(node, 1, xid(48))}
        srun --gres=gpu:1 echo fault || echo refused
        settle; state
    """
    assert with_script(node, "Prolog", script) == [
        *("warning", "pause", "typo", "refused"),
        "drained 3a:00 Xid 48 gpu_fau",
    ]


def test_the_epilog_tells_only_the_job_whose_gpu_failed(node):
    script = f"""
        sbatch -Q -o own --gres=gpu:1 --wrap "{logging(node, 0, xid(31, address='0000:2a:00'))}"
        sbatch -Q -o other -d afterany:1 --gres=gpu:1 --wrap "{logging(node, 1, xid(63))}"
        sbatch -Q -o struck -d afterany:2 --gres=gpu:1 \\
            --wrap "{logging(node, 2, xid(48, 'DBE', '0000:2a:00'))}; exit 1"
        until [[ -e struck ]]; do ((SECONDS < 200)); sleep 0.2; done
        settle; state; grep -h '' own other struck
    """
    state, title, fault = with_script(node, "Epilog", script)
    assert state == "drained 2a:00 Xid 48 gpu_fau"
    assert title == "gpuinv: a GPU of gpu001 had a fault while job 3 ran on it:"
    assert fault.endswith("0000:2a:00.0 Xid 48: an uncorrectable memory error")


def test_the_epilog_tells_only_that_task_of_an_array(node):
    """The last task has the id of the whole array."""
    fault = logging(node, 0, xid(48, "DBE", "0000:2a:00"))
    script = f"""
        sbatch -Q -o task%a -a 0-1%1 --gres=gpu:1 --wrap "[ \\$SLURM_JOB_ID != 1 ] || {fault}"
        until [[ -e task1 ]]; do ((SECONDS < 200)); sleep 0.2; done
        settle; grep -c 'had a fault' task0 task1 || true
    """
    assert with_script(node, "Epilog", script) == ["task0:0", "task1:1"]


def test_the_epilog_catches_leftovers_on_the_jobs_gpus_alone(node):
    node.change(*process(4411), "[gpu2]", "nvml.ComputeRunningProcesses = 4411 1000000 0")
    script = "srun --gres=gpu:1 true; settle; state; srun --gres=gpu:2 true; settle; state"
    assert with_script(node, "Epilog", script) == ["idle none", "drained 3a:00 not_idle 0000:"]


def test_the_epilog_tells_a_job_whose_gpu_fell_off_the_bus(node):
    node.change("[gpu1]", "nvml.fault = 15")
    lost = (node.folder / "state").readlink()
    node.change("[gpu1]", "nvml.fault = -")
    fall = f"{logging(node, 0, xid(79, 'fallen', '0000:2a:00'))}; ln -sfn {lost} state; exit 1"
    script = f"""
        sbatch -Q -o struck --gres=gpu:1 --wrap "{fall}"
        until [[ -e struck ]]; do ((SECONDS < 200)); sleep 0.2; done
        settle; state; tail -n 1 struck
    """
    state, fault = with_script(node, "Epilog", script)
    assert state.startswith("drained 2a:00 device_lost")
    assert fault.endswith("0000:2a:00.0 Xid 79: the GPU has fallen off the bus")


@pytest.mark.parametrize("kind", ["prolog", "epilog"])
def test_a_wrong_flag_or_a_missing_gpuinv_fails_no_job(kind):
    script = ROOT / f"packaging/snippets/slurm-{kind}"
    assert "--no-such" in run(script, "--no-such", env={"PATH": str(GPUINV.parent)}).stderr
    run(script, env={"PATH": "/nonexistent"})


def test_the_epilog_knows_the_gpu_of_a_job_with_shards(node):
    """The first of three GPUs has no shards. The job gets one of the second."""
    node.change("[gpu3]", "present = yes")
    fault = logging(node, 0, xid(48, "DBE", "0000:3a:00"))
    script = f"""
        sbatch -Q -o job --gres=shard:1 --wrap "printenv SLURM_JOB_GPUS; {fault}"
        until [[ -e job ]]; do ((SECONDS < 200)); sleep 0.2; done
        settle; cat job
    """
    lines = with_script(node, "Epilog", script, "--shards", "2", shard_files="/dev/nvidia[0-1]")
    assert lines[:2] == ["1", "gpuinv: a GPU of gpu001 had a fault while job 1 ran on it:"]
