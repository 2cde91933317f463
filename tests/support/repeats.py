"""Reports that say only what has moved, as an agent sends them."""

import json
import re

MOVES = re.compile(r"/report_id|/collected_at|/node/uptime_ms|/devices/\d+/readings/.*")


def by_pointer(value, pointer=""):
    if not isinstance(value, (dict, list)) or not value:
        return {pointer: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        at: leaf for key, part in parts for at, leaf in by_pointer(part, f"{pointer}/{key}").items()
    }


def what_moved(base, report):
    before, now = by_pointer(base), by_pointer(report)
    moved = {pointer: value for pointer, value in now.items() if before.get(pointer) != value}
    return moved if before.keys() == now.keys() and all(map(MOVES.fullmatch, moved)) else None


class Sender:
    def __init__(self):
        self.base = self.token = None
        self.repeats = 0

    def send(self, collector, report, headers=()):
        if moved := self.token and what_moved(self.base, report):
            named = {"Gpuinv-Base": self.token, **dict(headers)}
            answer = collector.send(json.dumps(moved), headers=named, status=None)
            if answer.status != 409:
                self.repeats += 1
                return answer
        answer = collector.send(report, headers=headers, status=None)
        self.base, self.token = report, answer.headers["Gpuinv-Base"]
        return answer

    def post(self, *arguments, **options):
        return self.send(*arguments, **options).json["outcome"]
