"""A wall clock that a test sets, for a program that runs under libfaketime."""

import time
from pathlib import Path

from support.programs import lacking

START = 1_767_225_600  # 2026.


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class Clock:
    def __init__(self, folder):
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        if not libraries:
            lacking("libfaketime")
        self.file = folder / "clock"
        self.prefix = ["env", f"LD_PRELOAD={libraries[0]}", f"FAKETIME_TIMESTAMP_FILE={self.file}"]
        self.prefix += ["FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1"]
        self.prefix += ["TZ=UTC", "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"]
        self.now = START
        self.advance(0)

    def advance(self, seconds):
        self.now += seconds
        scratch = self.file.with_suffix(".new")
        scratch.write_text(time.strftime("%Y-%m-%d %H:%M:%S\n", time.gmtime(self.now)))
        scratch.replace(self.file)
        return self.now
