import functools
import json

import pytest

from support.collector import Collector
from support.machine import Machine
from support.model_node import Card, Node
from support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def new_database(engine, request):
    """new_database(): what a Collector takes as `db`."""
    return request.getfixturevalue("postgres").create if engine == "postgresql" else lambda: None


@pytest.fixture
def start(tmp_path_factory, new_database):
    """start("--stale-after", "1s"): a collector, which must stop cleanly after the test."""
    started = []

    def start_one(*flags, db=None, **options):
        folder = tmp_path_factory.mktemp("collector")
        started.append(Collector(folder, *flags, db=db or new_database(), **options))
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
def timed(start, clock):
    """A collector that goes by `clock`."""
    return start(prefix=clock.prefix)


@pytest.fixture
def node(clock):
    return Node("gpu001", [Card(1), Card(2)], clock)


@pytest.fixture
def tell(timed, clock):
    """tell(node): a minute passes, and the node reports."""

    def report(node):
        clock.advance(60)
        return timed.post(node.report())

    return report
