"""Where the programs under test and their peers are."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUINV_BUILD_DIR", ROOT / "build/dev")).resolve()
GPUINV = BUILD / "bin/gpuinv"
TOOLS = ROOT / "build/tools"


def lacking(what):
    """Skips visibly, but fails in CI, which installs every peer."""
    if os.environ.get("GPUINV_REQUIRE_TOOLS"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)


def require_tool(name):
    folders = [os.environ["PATH"], "/usr/sbin", TOOLS / "bin", TOOLS / "libexec/condor"]
    return shutil.which(name, path=":".join(map(str, folders))) or lacking(name)


def run(*command, status=0, env=None, timeout=60, **options):
    """Runs a program to its end, with `env` added; `status=None` accepts any exit status."""
    result = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )
    assert status in (None, result.returncode), f"exit {result.returncode}: {result.stderr}"
    return result


def require_namespaces(purpose):
    """Root in an ordinary container may not make them either."""
    if run("unshare", "--mount", "true", status=None).returncode != 0:
        lacking(f"root and a mount namespace, {purpose}")


@functools.cache
def table(name):
    """One of gpuinv's own: `cuda` gives each attribute's id, and `finding` each code's severity."""
    rows = (line.split() for line in run(BUILD / "bin/print_tables").stdout.splitlines())
    return {key: value for of, key, value in rows if of == name}


def gpuinv(*arguments, **options):
    return run(GPUINV, *arguments, **options)
