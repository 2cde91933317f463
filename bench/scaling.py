#!/usr/bin/env python3
"""How the time of a scan grows with the GPUs and OpenCL platforms of a fake node.

Needs a release build, and the fake drivers of the dev build.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.machine import Machine  # type: ignore[import] # noqa: E402
from support.programs import run  # type: ignore[import] # noqa: E402


def with_gpus(count: int) -> list[str]:
    return [
        line
        for n in range(count)
        for line in (f"[gpu{n}]", "model = h100", f"address = 0000:{0x20 + n:02x}:00.0")
    ]


def with_platforms(count: int) -> list[str]:
    return [
        line
        for n in range(1, count + 1)
        for line in (f"[device{n}]", "model = cpu", f"platforms = icd{n}")
    ]


def best_ms(gpuinv: Path, lines: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        node = Machine(Path(folder), "no-gpu", lines)
        times = []
        for _ in range(5):
            before = time.monotonic()
            run(gpuinv, "--json", "--sysroot", node.sysroot, "--config", "/dev/null", env=node.env)
            times.append(1000 * (time.monotonic() - before))
        return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    gpuinv = parser.parse_args().bin / "gpuinv"
    series: list[tuple[str, Callable[[int], list[str]], int, int]] = [
        ("GPUs", with_gpus, 8, 80),
        ("OpenCL platforms", with_platforms, 3, 21),
    ]
    print("| | Few | Many | Time for each, many against few |\n|---|---|---|---|")
    for name, lines, few, many in series:
        small, large = (best_ms(gpuinv, lines(count)) for count in (few, many))
        ratio = large / many / (small / few)
        print(f"| {name} | {few}: {small:.0f} ms | {many}: {large:.0f} ms | {ratio:.2f} |")


if __name__ == "__main__":
    main()
