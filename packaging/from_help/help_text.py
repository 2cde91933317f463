"""What a program's --help says, for it and all its commands."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from typing import Iterator

HELP_COLUMN = 30  # Where CLI11 starts an entry's description.


@dataclass
class Entry:
    """A flag, or an operand such as DEVICE."""

    names: list[str]
    value: str  # FILE, DIR, DURATION ...; empty for a flag that takes none.
    help: str


@dataclass
class Command:
    words: list[str]
    summary: str = ""
    usage: str = ""
    operands: list[Entry] = field(default_factory=list)
    flags: list[Entry] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    notes: str = ""  # All that is none of the above, as it was printed.

    def walk(self) -> Iterator[Command]:
        yield self
        for command in self.commands:
            yield from command.walk()


def parse_entries(block: str) -> Iterator[Entry]:
    for text in re.split(r"\n(?=  \S)", block):
        first, _, more = text.partition("\n")
        too_wide = more.startswith(" " * HELP_COLUMN) and first[HELP_COLUMN - 1 :][:1] != " "
        cut = len(first) if too_wide or more and "  " not in first.strip() else HELP_COLUMN
        names, *rest = first[:cut].split()
        yield Entry(
            names.rstrip(".").split(","),
            rest[0].rstrip(".") if rest else "",
            " ".join(f"{first[cut:]} {more}".split()),
        )


def read_help(program: str, words: list[str], summary: str = "") -> Command:
    text = subprocess.check_output([program, *words[1:], "--help"], encoding="utf-8")
    head, *blocks = text.strip().split("\n\n")
    description, _, usage = head.partition("\nUsage: ")
    if not usage:  # `gpuinv condor` has the help of the program that it stands in for.
        flags = re.findall(r"^\s+(--?[\w-]+)", text, re.MULTILINE)
        return Command(words, summary, flags=[Entry([flag], "", "") for flag in flags], notes=text)
    command = Command(words, " ".join(description.split()), usage)
    for block in blocks:
        title, _, body = block.partition(":\n")
        if title in ("Commands", "Subcommands"):
            for entry in parse_entries(body):
                command.commands.append(read_help(program, words + entry.names[:1], entry.help))
        elif title == "Positionals":
            command.operands += parse_entries(body)
        elif title == "General options":  # They repeat the program's own.
            continue
        elif body.startswith("  -"):
            command.flags += parse_entries(body)
        else:
            command.notes += block + "\n\n"
    return command
