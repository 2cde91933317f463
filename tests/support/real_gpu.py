"""For the tests that need a real NVIDIA GPU."""

import contextlib
import shutil
import subprocess
import sys

import pytest

from support.programs import run

HOLD_A_CONTEXT = """
import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0
print(flush=True)
sys.stdin.read()
"""


def require_gpu():
    if not shutil.which("nvidia-smi") or run("nvidia-smi", "-L", status=None).returncode != 0:
        pytest.skip("there is no NVIDIA GPU", allow_module_level=True)


@contextlib.contextmanager
def holding_a_context():
    """A process on the first GPU."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_A_CONTEXT], **pipes) as process:
        assert process.stdout.readline()
        yield process
