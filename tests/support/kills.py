"""kill -9 at random moments, for the tests (a few rounds) and the benchmark (many)."""

import gzip
import json
import random
import time
from dataclasses import dataclass

from support.agent import wait_for
from support.mock_collector import Answer


@dataclass
class Tally:
    shown: int  # Rounds whose state was in a file when the agent died.
    delivered: int
    repeats: int


def round_of(report):
    return int(report["node"]["labels"]["round"])


def kill_at_random(agent, collector, rounds, seed):
    """Each round is a new state. Any that was ever on disk must reach the collector, in order."""
    moments, outages = random.Random(seed), random.Random(seed)
    collector.answer = lambda _: outages.choice([Answer(), Answer(503), Answer(lost=True)])
    copy = agent.folder / "copy.json"
    agent.configure(labels={"round": -1}, files=[{"format": "json", "path": copy}])
    started = time.monotonic()
    agent.start()
    until_written = time.monotonic() - started
    agent.kill()

    shown = set()
    for number in range(rounds):
        agent.configure(labels={"round": number})
        (agent.folder / "log").write_text("")
        agent.launch()
        if number == 0:  # However slow the disk is, one state at least must not be lost.
            wait_for(lambda: round_of(agent.inventory()) == 0)
        elif moments.random() < 0.3:
            time.sleep(moments.uniform(0, until_written))
        else:  # Writing and sending take few milliseconds, so most kills aim there.
            wait_for(lambda: "scanned:" in agent.log() or agent.has_ended(), pause=0.0002)
            assert not agent.has_ended(), agent.log()
            time.sleep(moments.uniform(0, 0.03))
        agent.kill()
        on_disk = [json.loads(gzip.decompress(path.read_bytes())) for path in agent.spooled()]
        on_disk += [agent.inventory()] + ([json.loads(copy.read_text())] if copy.exists() else [])
        shown |= {round_of(report) for report in on_disk}

    collector.always(200)
    agent.configure(labels={"round": rounds})
    agent.once()
    arrived = [round_of(report) for report in collector.reports()]
    assert shown <= set(arrived), f"lost: {shown - set(arrived)}"
    assert arrived == sorted(set(arrived))
    assert agent.refused() == [] and list(agent.folder.glob("state/spool-1/**/*.tmp")) == []
    return Tally(len(shown) - 1, len(arrived) - 2, len(collector.requests) - len(arrived))
