"""A man page."""

from __future__ import annotations

import re

from help_text import Command, Entry
from sections import SECTIONS

PROGRAMS = {"gpuinv": 1, "gpuinv-agent": 8, "gpuinv-collector": 8}


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("`", r"\(ga")
    return re.sub(r"^(?=[.'])", r"\\&", text.replace("'", r"\(aq"), flags=re.MULTILINE)


def describe_entries(entries: list[Entry]) -> list[str]:
    lines = []
    for entry in entries:
        if entry.help and "--help" not in entry.names:
            names = ", ".join(rf"\fB{escape(name)}\fR" for name in entry.names)
            value = entry.value if entry.names[0].startswith("-") else ""
            lines += [".TP", rf"{names} \fI{escape(value)}\fR", escape(entry.help)]
    return lines


def describe_notes(command: Command) -> list[str]:
    lines = []
    notes = re.sub(r"^The flags of .* work here too\.$", "", command.notes, flags=re.MULTILINE)
    for block in filter(None, map(str.rstrip, notes.strip().split("\n\n"))):
        lines += [".PP", ".nf", escape(block), ".fi"] if "\n" in block else [".PP", escape(block)]
    return lines


def man_page(program: Command, section: str, version: str) -> str:
    name = program.words[0]
    summary = program.summary[0].lower() + program.summary[1:].rstrip(".")
    lines = [f'.TH {name.upper()} {section} "" "gpuinv {version}" "gpuinv manual"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"{escape(name)} \- {escape(summary)}"]
    lines += [".SH SYNOPSIS", escape(program.usage), ".SH DESCRIPTION", escape(program.summary)]
    lines += describe_notes(program) + [".SH OPTIONS"] + describe_entries(program.flags)
    if program.commands:
        lines += [".SH COMMANDS", "Each also takes the options above it."]
    for command in list(program.walk())[1:]:
        title = command.usage or " ".join(command.words)
        lines += [f'.SS "{escape(title)}"', escape(command.summary)]
        lines += describe_entries(command.operands + command.flags) + describe_notes(command)
    for heading, entries in SECTIONS.get(name, {}).items():
        lines += [f".SH {heading}"]
        for term, meaning in entries.items():
            lines += [".TP", escape(term), escape(meaning)]
    lines += [".SH SEE ALSO"]
    lines += [f".BR {escape(other)} ({n})," for other, n in PROGRAMS.items() if other != name]
    return "\n".join(lines + ["and the manual in /usr/share/doc/gpuinv/docs.", ""])
