import functools
import json

import pytest

from support.clock import Clock
from support.collector import Collector
from support.machine import Machine


@pytest.fixture
def start(tmp_path_factory):
    """start("--stale-after", "1s"): a collector, which must stop cleanly after the test."""
    started = []

    def start_one(*flags, **options):
        started.append(Collector(tmp_path_factory.mktemp("collector"), *flags, **options))
        return started[-1].start()

    yield start_one
    for one in started:
        one.stop()


@pytest.fixture
def collector(start):
    return start()


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """scan("mixed", "[gpu1]", "present = no"): a fake node's inventory, scanned only once."""

    @functools.cache
    def text_of(name, *changes):
        return Machine(tmp_path_factory.mktemp("machine"), name, changes).run("--json").stdout

    return lambda *arguments: json.loads(text_of(*arguments))


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path)


@pytest.fixture
def timed(start, clock):
    """A collector that goes by `clock`."""
    return start(prefix=clock.prefix)
