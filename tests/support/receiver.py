"""Nodes whose faults a collector tells of, in real time."""

import time

import yaml

from support.model_node import Card, Node


class Now:
    @property
    def now(self):
        return int(time.time())


def new_node(number):
    return Node(f"gpu{number:03}", [Card(2 * number), Card(2 * number + 1)], Now())


def set_dead(collector, node, is_dead):
    node.slots[0].is_dead = is_dead
    node.booted -= 1  # Its uptime rises, however fast the test is.
    assert collector.post(node.report()) == "stored"


def notifying(folder, *receivers, **settings):
    """The flags for a collector with these receivers, which it tells without much delay."""
    notify = [{"group_wait": "20ms", "max_backoff": "100ms"} | one for one in receivers]
    (folder / "notify.yaml").write_text(yaml.dump({"server": {"notify": notify, **settings}}))
    return "--config", folder / "notify.yaml"
