"""Completion for bash and zsh. Both find the command from the words so far, then offer its own."""

from __future__ import annotations

from shlex import quote

from help_text import Command, Entry


def flags_of(program: Command, command: Command) -> dict[str, Entry]:
    """Its own, and those of the commands above it."""
    above = [c for c in program.walk() if c.words == command.words[: len(c.words)]]
    return {name: flag for c in above for flag in c.flags for name in flag.names}


def words_for(program: Command, command: Command, described: bool) -> str:
    """The line of a `case` that sets the arrays for this command."""
    flags = flags_of(program, command)
    below = {inner.words[-1]: inner.summary for inner in command.commands}
    arrays = {
        "flags": [f"{name}:{flag.help}" if described else name for name, flag in flags.items()],
        "below": [f"{name}:{summary}" if described else name for name, summary in below.items()],
        "paths": [name for name, flag in flags.items() if flag.value in ("FILE", "DIR")],
        "values": [name for name, flag in flags.items() if flag.value],
    }
    settings = " ".join(f"{key}=({' '.join(map(quote, words))})" for key, words in arrays.items())
    return f"    {quote(' '.join(command.words))}) {settings} ;;"


def prologue(program: Command, typed: str, described: bool) -> str:
    known = "|".join(quote(" ".join(command.words)) for command in program.walk())
    cases = "\n".join(words_for(program, command, described) for command in program.walk())
    return f"""local word at={program.words[0]}
    local -a flags below paths values
    for word in {typed}; do
        case "$at $word" in {known}) at="$at $word" ;; esac
    done
    case $at in
{cases}
    esac"""


def for_bash(program: Command) -> str:
    name = program.words[0]
    function = "_" + name.replace("-", "_")
    return f"""# bash completion for {name}
{function}() {{
    {prologue(program, '"${COMP_WORDS[@]:1:COMP_CWORD-1}"', described=False)}
    COMPREPLY=()
    if [[ " ${{paths[*]}} " == *" $3 "* ]]; then
        return
    elif [[ " ${{values[*]}} " == *" $3 "* ]]; then
        compopt +o default 2>/dev/null
    elif [[ $2 == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${{flags[*]}}" -- "$2")
    else
        mapfile -t COMPREPLY < <(compgen -W "${{below[*]}}" -- "$2")
    fi
}}
complete -o default -F {function} {name}
"""


def for_zsh(program: Command) -> str:
    return f"""#compdef {program.words[0]}
    {prologue(program, '"${(@)words[2,CURRENT-1]}"', described=True)}
    if (( ${{paths[(Ie)$words[CURRENT-1]]}} )); then
        _files
    elif (( ${{values[(Ie)$words[CURRENT-1]]}} )); then
        _message "a value for $words[CURRENT-1]"
    elif [[ $PREFIX == -* ]]; then
        _describe flag flags
    else
        _describe command below || _files
    fi
"""
