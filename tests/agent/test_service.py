import os
import signal
import socket
import time
from pathlib import Path

import pytest

from support.agent import wait_for
from support.programs import lacking

URL = "collectors:\n  - url: http://127.0.0.1:9/\n"


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("intervall: 5m", ":1: intervall: unknown key"),
        ("\ninterval: soon", ":2: interval: 'soon' is not a duration"),
        ("interval: 999ms", ":1: interval: must be at least 1s"),
        ("collectors: http://a/", ":1: collectors: must be a list"),
        ("collectors:\n  - compress: true", ":2: collectors[0]: needs a url"),
        ("collectors:\n  - url: ftp://a/", ":2: collectors[0].url: must be an address"),
        ("collectors:\n  - url: https:///a", ":2: collectors[0].url: must be an address"),
        (URL + "    compress: often", ":3: collectors[0].compress: must be true or false"),
        (URL + "    token: abc", ":3: collectors[0].token: unknown key"),
        (URL + '    headers: {A: "b\\r\\nC: d"}', ":3: collectors[0].headers.A: must be one line"),
        (URL + "    key_file: k", ":2: collectors[0]: key_file needs a cert_file"),
        (URL + "  - url: http://127.0.0.1:9/", ":3: collectors[1]: repeats an earlier url"),
        ("files:\n  - path: a\n    format: xml", ":3: files[0].format: 'xml' is none of"),
        ("files:\n  - format: json", ":2: files[0]: needs a format and a path"),
        ("files: [{format: json, path: a, mode: 0999}]", ":1: files[0].mode: must be an octal"),
        ("files: [{format: json, path: a, on_change: a b}]", ":1: files[0].on_change: must be a"),
        ("spool: {max_reports: 0}", ":1: spool.max_reports: must be a whole number"),
    ],
)
def test_a_bad_configuration_is_refused_by_file_line_and_key(make_agent, text, complaint):
    agent = make_agent()
    agent.config.write_text(text)
    assert f"{agent.config}{complaint}" in agent.run("--check-config", status=1).stderr


def test_check_config_reads_a_windows_file_and_looks_for_the_token(make_agent):
    agent = make_agent()
    text = "\ufeff" + URL + "    token_file: token\n"
    agent.config.write_bytes(text.replace("\n", "\r\n").encode())
    assert f"{agent.folder}/token: No such file" in agent.run("--check-config", status=1).stderr
    (agent.folder / "token").write_text("secret\n")
    assert "1 collector and 0 files" in agent.run("--check-config").stdout
    assert agent.node.started() == []


def test_wrong_usage_exits_2(make_agent):
    agent = make_agent()
    for flags in ["--twice"], ["--files-only"], ["--wait-for-driver", "long"]:
        assert flags[0] in agent.run(*flags, status=2).stderr


def test_a_bad_reload_keeps_the_old_configuration(make_agent):
    agent = make_agent(labels={"rack": "a"}).start()
    agent.configure(labels={"rack": "b"}, files=[{"format": "xml", "path": "a"}])
    agent.process.send_signal(signal.SIGHUP)
    agent.wait_for_log("keeping the old configuration")
    assert agent.scan()["node"]["labels"] == {"rack": "a"}
    assert agent.reload(files=[])["node"]["labels"] == {"rack": "b"}


def test_it_is_quiet_while_nothing_changes(reporter, collector):
    collector.always(503)
    agent = reporter()
    (agent.folder / "gres.conf").write_text("Name=gpu")
    agent.configure(files=[{"format": "slurm-gres", "path": "gres.conf"}])
    agent.start().wait_for_log("cannot deliver")
    agent.scan()
    log = agent.log()
    agent.scan()
    agent.scan()
    assert agent.log() == log


def test_sigterm_ends_a_hung_scan_and_publishes_nothing_of_it(make_agent, machine):
    agent = make_agent(machine("h100", "[nvidia]", "nvml.init = hang"), timeout="1h").launch()
    wait_for(lambda: "nvml" in agent.node.started())
    probes = agent.children()
    agent.stop()
    assert agent.inventory() == {}
    wait_for(lambda: not any(Path(f"/proc/{pid}/exe").exists() for pid in probes))


def test_sigterm_ends_a_write_that_blocks(make_agent):
    agent = make_agent(files=[{"format": "json", "path": "pipe"}])
    os.mkfifo(agent.folder / "pipe")
    agent.start().stop()


def test_tells_the_service_manager_how_it_is(reporter, collector):
    collector.always(503)
    agent = reporter()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(agent.folder / "notify"))
        manager.settimeout(30)

        def expect(message):
            while not manager.recv(4096).decode().endswith(message):
                pass

        agent.env |= {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "200000"}
        agent.launch()
        for message in "READY=1", "WATCHDOG_USEC=62200000", "WATCHDOG_USEC=200000":
            expect(message)
        expect("STATUS=2 devices, 0 findings; 1 report waiting")
        expect("WATCHDOG=1")
        collector.always(200)
        expect("STATUS=2 devices, 0 findings")
        agent.process.send_signal(signal.SIGHUP)
        expect("RELOADING=1")
        expect("READY=1")
        agent.process.terminate()
        expect("STOPPING=1")


def test_jumps_of_the_clock_disturb_neither_scans_nor_their_order(reporter, collector):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    agent = reporter()
    clock = agent.folder / "clock"
    clock.write_text("+0")
    agent.configure(interval="1s")
    agent.env |= {"LD_PRELOAD": str(library or lacking("faketime")), "FAKETIME_NO_CACHE": "1"}
    agent.env |= {"FAKETIME_TIMESTAMP_FILE": str(clock), "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    agent.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    collector.always(503)
    scans = [agent.start().inventory()]
    started = time.monotonic()
    for offset, vbios in ("+10y", 8), ("-10y", 4):
        clock.write_text(offset)
        agent.node.change("[gpu0]", f"vbios = {vbios}")
        wait_for(lambda: agent.inventory()["devices"][0]["vbios"] == str(vbios))
        scans.append(agent.inventory())
    assert agent.node.started().count("nvml") < 10 + 2 * (time.monotonic() - started)
    collector.always(200)
    wait_for(lambda: len(collector.reports()) >= 3)
    assert [report["fingerprint"] for report in collector.reports()[:3]] == [
        scan["fingerprint"] for scan in scans
    ]
    assert scans[2]["collected_at"] < scans[0]["collected_at"] < scans[1]["collected_at"]
