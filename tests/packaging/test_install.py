"""`cmake --install`, and the man pages and completions that it makes from --help."""

import json
import re

import pytest

from support.programs import BUILD, ROOT, require_tool, run

PROGRAMS = ["gpuinv", "gpuinv-agent", "gpuinv-collector"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def man(prefix, name):
    environment = {"MANPATH": str(prefix / "share/man"), "MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    result = run(require_tool("man"), "--warnings", name, env=environment)
    assert result.stderr == ""
    return " ".join(result.stdout.split())


def test_the_installed_program_runs_from_anywhere(prefix, machine, tmp_path):
    node = machine("h100")
    command = [prefix / "bin/gpuinv", "--sysroot", node.sysroot, "--json"]
    inventory = json.loads(run(*command, env=node.env, cwd=tmp_path).stdout)
    assert "H100" in inventory["devices"][0]["name"]
    schema = (prefix / "share/gpuinv/inventory-1.schema.json").read_text()
    assert json.loads(run(prefix / "bin/gpuinv", "schema").stdout) == json.loads(schema)


def test_units_start_the_programs_where_they_were_installed(prefix):
    for name in PROGRAMS[1:]:
        unit = (prefix / f"lib/systemd/system/{name}.service").read_text()
        assert f"ExecStart={prefix}/bin/{name}" in unit
        assert re.search(r"^User=(.*)", unit, re.MULTILINE)[1] in (
            (prefix / f"lib/sysusers.d/{name}.conf").read_text().split()
        )


def test_a_staged_install_names_the_final_place(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "/opt/g", env={"DESTDIR": str(tmp_path)})
    assert "= /opt/g/bin/gpuinv\n" in (tmp_path / "opt/g/share/gpuinv/htcondor.conf").read_text()
    unit = (tmp_path / "opt/g/lib/systemd/system/gpuinv-boot.service").read_text()
    assert re.findall(r"/\S*/gpuinv-agent", unit) == ["/opt/g/bin/gpuinv-agent"] * 2


def test_the_example_configuration_is_valid_when_uncommented(prefix, tmp_path):
    text = (ROOT / "packaging/config.yaml").read_text().replace("/etc/gpuinv/token", "token")
    (tmp_path / "config.yaml").write_text(re.sub(r"^#(?! \w)", "", text, flags=re.MULTILINE))
    (tmp_path / "token").write_text("secret")
    result = run(
        prefix / "bin/gpuinv-agent", "--check-config", "--config", tmp_path / "config.yaml"
    )
    assert "1 collector and 2 files" in result.stdout


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_man_page_has_every_flag(prefix, name):
    page = man(prefix, name)
    flags = set(re.findall(r"--[a-z-]+", run(prefix / "bin" / name, "--help").stdout)) - {"--help"}
    assert len(flags) > 3 and flags <= set(re.findall(r"--[a-z-]+", page))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_man_page_has_the_usual_sections(prefix, name):
    assert re.search(" EXIT STATUS .* FILES .*config.d.* ENVIRONMENT ", man(prefix, name))


def test_the_man_page_describes_commands_and_values(prefix):
    page = man(prefix, "gpuinv")
    assert "--for DURATION How long" in page and "gpuinv slurm gres" in page
    assert "--yaml Print" in page and "Excludes" not in page


def complete_in_bash(prefix, words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))\n'
    script += '_gpuinv gpuinv "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    file = prefix / "share/bash-completion/completions/gpuinv"
    return run("bash", "-c", script, file, *words).stdout.split()


def complete_in_zsh(prefix, words):
    """With zsh's own helpers replaced by ones that print what they are offered."""
    script = "_describe() { print -l -- ${(M)${(P)2}:#$PREFIX*} }; _files() {}; _message() {}\n"
    script += 'file=$1; shift; words=("$@"); CURRENT=$#; PREFIX=$words[-1]; () { source $file }'
    file = prefix / "share/zsh/site-functions/_gpuinv"
    offers = run(require_tool("zsh"), "-fc", script, "zsh", file, *words).stdout
    return [line.split(":")[0] for line in offers.splitlines() if line]


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh])
@pytest.mark.parametrize(
    "line, offers",
    [
        ("gpuinv sl", ["slurm"]),
        ("gpuinv --timeout 5s slurm gr", ["gres"]),
        ("gpuinv pause --fo", ["--for"]),
        ("gpuinv show --fo", []),
        ("gpuinv slurm gres --max", ["--max-age"]),
        ("gpuinv --timeout sl", []),
    ],
)
def test_completion(prefix, complete, line, offers):
    assert complete(prefix, line.split()) == offers
