"""Writes a program's man page and completions from its own --help, so that they cannot drift.

    main.py PROGRAM MAN_SECTION SHARE_FOLDER
"""

import subprocess
import sys
from pathlib import Path

from completions import for_bash, for_zsh
from help_text import read_help
from man_page import man_page


def main(path: str, section: str, share: str) -> None:
    name = Path(path).name
    program = read_help(path, [name])
    version = subprocess.check_output([path, "--version"], encoding="utf-8").split()[-1]
    for file, text in {
        f"man/man{section}/{name}.{section}": man_page(program, section, version),
        f"bash-completion/completions/{name}": for_bash(program),
        f"zsh/site-functions/_{name}": for_zsh(program),
    }.items():
        Path(share, file).parent.mkdir(parents=True, exist_ok=True)
        Path(share, file).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
