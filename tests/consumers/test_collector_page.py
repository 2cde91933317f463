"""The web page in Chromium, on the simulated fleet."""

import contextlib
import json
import signal
import time

import pytest

from support import simulated_fleet
from support.browser import DOWN, ENTER, RIGHT, TAB, Page, emulate, launch
from support.certificates import issue
from support.clock import stamp
from support.collector import Collector, cloned, eventually, reissued
from support.kernel import job, log, xid
from support.model_node import Card, Node
from support.programs import require_tool
from support.receiver import new_node, set_dead
from support.servers import free_port, serving

VIEWS = ["", "nodes", "devices", "incidents", "events", "outliers", "report", "search?q=00"]
VIEWS += ["nodes/train-001", "nodes/shared-001", "states/train-001"]
NGINX = """
daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder};
    fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port} ssl http2;
        ssl_certificate {folder}/proxy.crt; ssl_certificate_key {folder}/proxy.key;
        location /gpus/ {{ proxy_pass {collector}/; }}
    }}
}}
"""


@pytest.fixture(scope="module")
def browser():
    with launch() as browser:
        yield browser


@pytest.fixture
def page(browser):
    emulate(browser, 1400, 900)
    page = Page(browser)
    yield page
    browser.get("about:blank")
    assert [error for error in page.errors() if "Failed to load resource" not in error] == []


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    collector = Collector(tmp_path_factory.mktemp("fleet")).start()

    def ask(method, path, body):
        collector.request(method, f"/api/v1/{path}", body and json.dumps(body))

    simulated_fleet.fill(collector.post, 40, ask)
    yield collector
    collector.stop()


@pytest.fixture
def fresh(tmp_path):
    collector = Collector(tmp_path)
    yield collector
    collector.stop()


def test_the_overview_puts_the_worst_first_and_has_a_cell_for_each_node(page, fleet):
    states = ("critical", "warning", "unknown")
    sick = [name for one in states for name in fleet.hostnames(state=one, acknowledged="false")]
    assert page.open(fleet).texts("h1") == [f"{len(sick)} of 40 nodes need attention"]
    assert page.texts(".rows .host") == sick[:6]
    nodes = [
        f"{node['hostname']}: {node['state']}{', acknowledged' * node['acknowledged']}"
        for node in fleet.items("nodes")
    ]
    assert page.texts(".cells a", "ariaLabel") == nodes
    assert page.texts(".tile strong")[:2] == ["40", str(fleet.get("summary")["gpus"]["total"])]
    marks = "[...document.querySelectorAll('.legend .mark')]"
    assert len(set(page.value(f"{marks}.map(e => getComputedStyle(e).maskImage)"))) == 5
    loaded = page.value("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert loaded and all(url.startswith(fleet.url) for url in loaded)
    assert page.errors() == []
    page.click(f"All {len(sick)}")
    eventually(lambda: page.texts(".rows .host") == sick)


def test_the_keyboard_reaches_the_map_and_the_search(page, fleet):
    page.open(fleet).press(TAB + ENTER)
    for _ in range(40):
        if page.texts(".cells :focus"):
            break
        page.press(TAB)
    page.press(RIGHT + RIGHT)
    page.shows(".caption", "infer-003")
    page.press(DOWN)
    page.shows(".caption", "shared-003")
    page.press(ENTER)
    page.shows("h1", "shared-003")
    page.browser.back()
    eventually(lambda: page.texts(".cells :focus", "ariaLabel") == ["shared-003: ok"])
    page.press("\ue013")
    page.press(ENTER)
    page.shows("h1", "infer-003")

    serial = fleet.items("devices", node="train-002")[1]["serial"]
    page.press("/" + serial + ENTER)
    eventually(lambda: page.texts("td[data-name=Serial]") == [serial])
    page.browser.back()
    page.shows("h1", "infer-003")


def test_filters_live_in_the_address_and_in_the_download(page, fleet, tmp_path):
    page.open(fleet, "devices").find(".results > button").click()
    page.shows("[role=status]", "200 of ")
    assert len(set(page.texts("td[data-name=Serial]"))) == 200

    page.find("[name=min_memory]").send_keys("lots")
    page.shows("[role=alert]", "'lots' is not a size")
    page.open(fleet, "devices").find("[name=vendor]").send_keys("amd")
    page.find(".filters [name=q]").send_keys("-002")
    eventually(lambda: page.texts(".rows .host") == ["sim-002"] * 4)
    page.open(fleet, page.browser.current_url.split("#/")[1])
    assert page.texts(".rows .host") == ["sim-002"] * 4

    page.save_downloads(tmp_path)
    page.find(".actions button").click()
    file = tmp_path / "devices.csv"
    eventually(lambda: file.exists() and file.read_text().count("sim-002") == 4)


def test_the_node_page(page, fleet):
    (name,) = fleet.hostnames(finding="device_lost")
    page.open(fleet, f"nodes/{name}").shows(".findings", "reseat")
    (lost,) = fleet.items("devices", node=name, state="unavailable")
    page.shows(".findings b", f"Slot 3, serial {lost['serial']}: ")
    for part in ("Slot 3", lost["serial"], "692-2G520-0200-000"):
        page.shows(".device[data-state=unavailable]", part)
    page.shows(".timeline time", fleet.items("incidents", node=name)[0]["started_at"][:10])
    assert page.texts(".matrix .linked") == ["NS18"] * 7 * 6
    assert page.texts(".timeline b") == ["Finding raised", "State changed", "Node first seen"]
    page.find("[aria-label='Search properties']").send_keys("Warp Size")
    page.shows(".properties", "devices.7.cuda.attributes.warp_size32")

    page.open(fleet, "nodes/shared-001")
    assert page.texts(".partitions li")[:3] == ["3g.20gb", "2g.10gb", "1g.5gb"]
    widths = page.texts(".partitions li", "offsetWidth")
    assert abs(widths[0] - 3 * widths[2]) <= 2 and abs(widths[1] - 2 * widths[2]) <= 2
    page.find(".properties summary").click()
    page.shows(".properties details", "version")

    (paused,) = fleet.hostnames(state="unknown")
    page.open(fleet, f"nodes/{paused}").shows(".banner", "gpuinv pause")
    page.open(fleet, f"nodes/{fleet.hostnames(vendor='amd')[0]}").shows(
        ".chips", "nvml: not needed"
    )
    assert page.texts(".chips [data-state=critical]") == []


def test_a_devices_history(page, fleet):
    (moved,) = fleet.items("events", kind="device_moved")
    page.open(fleet, "events?kind=device_moved").find("td[data-name=Device] a").click()
    page.shows("h2", "Where it has been")
    hosts = page.texts("[data-key='Where it has been'] .host")
    assert hosts == [moved["node"], moved["from_node"]]


def test_a_phone_needs_no_sideways_scrolling(page, fleet):
    emulate(page.browser, 320, 740)
    for view in VIEWS:
        assert page.open(fleet, view).texts(".notice") == []
        assert page.value("document.documentElement.scrollWidth") <= 320, view
    assert page.texts("#search input", "offsetWidth") > [250]


def test_light_and_dark(page, fleet):
    def is_dark():
        colour = page.value("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    page.open(fleet)
    assert not is_dark()
    emulate(page.browser, 1400, 900, "dark")
    assert is_dark()
    page.find("#theme").click()
    page.open(fleet)
    assert not is_dark()


def test_it_asks_for_the_token_and_then_says_how_to_connect_a_node(page, fresh, tmp_path):
    (tmp_path / "token").write_text("secret\n")
    fresh.flags += [
        "--read-token-file",
        tmp_path / "token",
        "--write-token-file",
        tmp_path / "token",
    ]
    page.open(fresh.start()).press("wrong" + ENTER)
    page.shows("[role=alert]", "refused")
    page.press("secret" + ENTER)
    page.shows("pre", f"url: {fresh.url}/api/v1/inventories\n    token_file: ")
    page.shows("pre", 'curl -H "Authorization: Bearer $(cat /etc/gpuinv/token)"')
    page.open(fresh, "nodes/nobody").shows("[role=alert]", "no node named 'nobody'")
    page.find("#sign-out").click()
    page.shows("h1", "Sign in")


def test_a_nodes_text_stays_text_and_a_bare_inventory_shows(page, fresh):
    text = "<img src=x onerror=alert(1)>\"'/?#%"
    report = json.loads(simulated_fleet.scan("train", simulated_fleet.LOST))
    report = reissued(report, hostname=text, labels={text: text}) | {"big": 2**64 - 1}
    report["devices"][0] |= {"name": text, "serial": text}
    report["findings"][0] |= {"message": text, "advice": text}
    fresh.start().post(report)
    for view in ("devices", "events", "incidents", "report", "search?q=img", "nodes", ""):
        page.open(fresh, view).shows(".host", text)
        assert page.texts("main img") == []
    page.find(".cells a").click()
    page.shows(".findings p", text)
    page.shows(".properties", str(2**64 - 1))
    assert page.texts("main img") == []

    bare = {key: value for key, value in report.items() if isinstance(value, str)}
    bare |= {"node": {"hostname": "bare"}, "probes": [], "findings": []}
    fresh.post(bare | {"devices": [{"id": "one", "type": "accelerator", "state": "ok"}]})
    page.open(fresh, "nodes/bare").find(".device a").click()
    page.shows("h2", "Where it has been")


@contextlib.contextmanager
def hanging(collector):
    collector.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        collector.process.send_signal(signal.SIGCONT)


def test_it_goes_on_updating_whatever_has_the_focus(page, fresh):
    page.open(fresh.start()).hurry().find("pre").click()
    page.value("getSelection().selectAllChildren(document.querySelector('pre'))")
    time.sleep(0.5)
    assert "collectors:" in page.value("String(getSelection())") and page.texts("pre:focus")
    nodes = [new_node(number) for number in (2, 10)]
    for node in nodes:
        set_dead(fresh, node, False)
    page.shows("h1", "All 2 nodes are ok")
    page.find(".cells a").send_keys(RIGHT)
    set_dead(fresh, new_node(1), False)
    set_dead(fresh, nodes[1], True)
    page.shows("h1", "1 of 3 nodes needs attention")
    page.shows(".caption", "criticalgpu010")
    assert page.texts(".cells :focus", "ariaLabel") == ["gpu010: critical"]

    page.follow(".tile").find(".filters [name=q]").send_keys("gpu01")
    page.shows("[role=status]", "1 node")
    set_dead(fresh, nodes[1], False)
    eventually(lambda: page.texts("td[data-name=State]") == ["ok"])
    assert page.texts("input:focus", "value") == ["gpu01"]


def test_it_says_when_it_is_out_of_date_also_behind_nginx(page, fresh, tmp_path):
    set_dead(fresh.start(), new_node(1), False)
    port = free_port()
    issue(tmp_path, "proxy")
    (tmp_path / "nginx.conf").write_text(
        NGINX.format(folder=tmp_path, port=port, collector=fresh.url)
    )
    with serving(port, require_tool("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"):
        page.browser.get(f"https://127.0.0.1:{port}/gpus/#/nodes/gpu001")
        page.click("Acknowledge")
        eventually(lambda: page.texts("dialog input:focus"))
        page.press("through the proxy" + ENTER)
        page.shows("td", "through the proxy")
        assert page.value("performance.getEntriesByType('navigation')[0].nextHopProtocol") == "h2"
        page.follow(".brand").hurry().find(".cells a").send_keys(RIGHT)
        fresh.stop()
        page.shows("#warning", "may no longer be true: the collector cannot be reached (HTTP 502)")
        assert page.browser.title.startswith("Out of date")
        fresh.start()
        eventually(lambda: page.texts("#warning") == [""])
        with hanging(fresh):
            page.hurry(patience_ms=300).shows("#warning", "the collector does not answer")
        page.hurry()
        eventually(lambda: page.texts("#warning") == [""])
        assert page.texts(".cells :focus")
        page.browser.get("about:blank")


def test_signing_out_empties_every_tab_although_the_collector_hangs(page, fresh, tmp_path):
    (tmp_path / "token").write_text("secret\n")
    fresh.flags += ["--read-token-file", tmp_path / "token"]
    set_dead(fresh.start(), new_node(1), False)
    page.open(fresh, "nodes").press("secret" + ENTER)
    page.shows(".host", "gpu001")
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.open(fresh, "devices").shows(".host", "gpu001")
    with hanging(fresh):
        page.find("#sign-out").click()
        assert page.texts("h1") == ["Sign in"]
        page.browser.close()
        page.browser.switch_to.window(first)
        eventually(lambda: page.texts("h1") == ["Sign in"], seconds=9)
        assert "gpu001" not in page.browser.page_source


def test_every_count_opens_what_it_counted(page, fresh, clock):
    fresh.prefix = clock.prefix
    fresh.start()
    report = json.loads(simulated_fleet.scan("train", simulated_fleet.LOST))
    models = [
        ("NVIDIA A100", "550.54"),
        ("NVIDIA A10", "550.54.15"),
        ("!A, B", "5"),
        ("NVIDIA A10", "5"),
    ]
    for number, (name, driver) in enumerate(models):
        clone = cloned(report, f"gpu{number}", dmi={}) | {"software": {"nvidia_driver": driver}}
        clone["devices"] = [
            one | {"name": name, "vendor": "nvidia"} for one in clone["devices"][: 4 + number]
        ]
        fresh.post(clone)
        clock.advance(3600 * (number == 0))
    page.open(fresh)
    counted = (
        page.texts(".bars b")
        + page.texts(".bars .count")
        + page.texts(".tile strong")
        + page.texts(".legend b")
    )
    links = [".bars span > a", ".bars .count", ".tile", ".legend a:has(b)"]
    targets = [target for selector in links for target in page.texts(selector, "hash")]
    assert len(targets) > 20
    for target, count in zip(targets, counted, strict=True):
        page.browser.execute_async_script(
            "addEventListener('hashchange', () => arguments[1](), {once: true});"
            "location.hash = arguments[0]",
            target,
        )
        assert page.count() == int(count), target
    page.open(fresh).shows(".rows tr", "criticalstalegpu0")
    menu = page.open(fresh, "nodes").find("[name=name]")
    menu.find_element("xpath", "option[.='NVIDIA A10']").click()
    eventually(lambda: page.texts(".rows .host") == ["gpu1", "gpu3"])
    page.open(fresh, "nodes?finding=device_lsot").shows(
        "[role=alert]", "is not the code of a finding"
    )


def test_a_list_never_answers_an_older_question(page, fleet, tmp_path):
    page.open(fleet, "devices").save_downloads(tmp_path)
    with hanging(fleet):
        page.find("[name=min_memory]").send_keys("70")
        assert page.texts("[role=status]") == ["Searching…"]
        page.click("Download CSV")
        page.hurry(patience_ms=300).shows("#warning", "does not answer")
        assert not page.find(".results").is_displayed()
    wanted = fleet.get("devices", min_memory="70GiB")["total"]
    page.hurry().shows("[role=status]", f"of {wanted} devices")
    file = tmp_path / "devices.csv"
    eventually(lambda: file.exists() and len(file.read_text().splitlines()) == 1 + wanted)


def test_back_returns_to_the_place_in_a_list(page, fleet):
    page.open(fleet, "devices").click("Show more")
    page.shows("[role=status]", "200 of ")
    link = page.find("tbody tr:nth-child(150) .host")
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", link)
    top, name = page.value("scrollY"), link.text
    link.click()
    page.shows("h1", name)
    page.browser.back()
    page.shows("[role=status]", "200 of ")
    assert page.value("scrollY") == top > 0
    assert page.texts("tbody tr:nth-child(150) .host:focus") == [name]


def test_a_long_name_leaves_the_problem_in_view_and_models_are_counted_apart(page, fleet):
    emulate(page.browser, 1024, 800)
    for view in ("nodes", "", "incidents"):
        page.open(fleet, view)
        assert page.texts(".scroll", "scrollWidth") == page.texts(".scroll", "clientWidth"), view
    page.open(fleet, "nodes").shows("td[data-name=GPUs]", "2 × NVIDIA A100-SXM4-40GB, 1 × Tesla T4")
    page.open(fleet, "outliers").shows("td", "GPU model")


def test_a_large_map_draws_runs_of_nodes_by_their_worst(page, fleet):
    script = """
        const {nodeMap} = await import('./assets/map.js');
        const hostnames = Array.from({length: 50000}, (_, n) => `gpu${n}`);
        const states = hostnames.map((_, n) => n == 20 ? 'critical' : 'ok');
        const [map] = nodeMap({hostnames, states, acknowledged: []});
        return [...map.querySelectorAll('a')].map(cell => cell.ariaLabel)
    """
    cells = page.open(fleet).browser.execute_script(f"return (async () => {{{script}}})()")
    assert len(cells) == 500 and cells[:2] == ["gpu0 to gpu99: critical", "gpu100 to gpu199: ok"]


def test_an_admin_acknowledges_withdraws_and_retires(page, fresh, tmp_path):
    (tmp_path / "admins").write_text("boss ada\n")
    fresh.flags += ["--admin-token-file", tmp_path / "admins"]
    node = new_node(1)
    set_dead(fresh.start(), node, True)
    page.open(fresh, "nodes/gpu001").click("Acknowledge", ".heading")
    eventually(lambda: page.texts("dialog input"))
    page.find("[name=note]").send_keys("ticket 7")
    page.find("[name=token]").send_keys("wrong" + ENTER)
    page.shows("dialog [role=alert]", "needs an admin token")
    page.find("[name=token]").clear()
    page.find("[name=token]").send_keys("boss" + ENTER)
    page.shows(".findings", "Acknowledged by ada: ticket 7")
    page.open(fresh).shows("h1", "and the rest acknowledged")
    page.open(fresh, "nodes/gpu001").click("Withdraw")
    page.click("Withdraw", "dialog")
    eventually(lambda: page.texts("h1") == ["gpu001critical"])
    page.click("Retire")
    page.click("Retire", "dialog")
    page.shows("h1", "retired")
    page.shows(".timeline", "removed from the fleet by ada")
    page.press("/" + node.slots[1].id.lower() + ENTER)
    page.shows("td", "left on ")


def test_the_collectors_own_findings_show_and_a_missed_card_can_be_let_go(page, fresh, clock):
    fresh.prefix = clock.prefix
    node, twin = (Node("gpu001", [Card(n), Card(n + 1)], clock) for n in (1, 3))
    fresh.start().post(node.report())
    node.slots[1] = None
    for one in (node, twin, node, twin):
        clock.advance(60)
        fresh.post(one.report())
    page.open(fresh, "nodes/gpu001").shows(".findings", "2 machines report as gpu001")
    page.shows(".findings", f"Slot 2, serial {Card(2).serial}")
    page.click("Meant to be gone")
    page.click("Let it go", "dialog")
    eventually(lambda: page.texts("h1") == ["gpu001warning"])


def test_looking_back(page, fleet, tmp_path):
    worst = fleet.get("report")["by_card"][0]
    page.open(fleet, "report").shows("td[data-name=Card]", worst["serial"])
    assert worst["failures"] == 3 and max(page.texts(".chart li span", "offsetHeight")) > 140
    page.follow("td[data-name=Card] a").follow(".actions a").save_downloads(tmp_path)
    for part in (worst["serial"], "692-2G520-0200-000", "Xid 48", "Chassis serialCH"):
        page.shows("main", part)
    page.click("Download")
    file = tmp_path / f"return-{worst['serial']}.txt"
    eventually(lambda: file.exists() and "Xid 48" in file.read_text())

    day = stamp(time.time() - 25 * 86400)[:10]
    page.open(fleet, f"?at={day}").shows("h1", "All 41 nodes are ok")
    page.follow(".cells a").shows(".banner", f"as it was at the end of {day}")
    page.click("Back to now")
    eventually(lambda: page.texts(".banner") == [])

    page.open(fleet, f"states/{fleet.items('events', kind='driver_changed')[0]['node']}")
    page.follow("td[data-name=Since] a").shows("td", "from 570.133.20 to 580.178.04")
    page.shows(".differences tr", "software.nvidia_driver570.133.20580.178.04")


def test_a_nodes_faults(page, fresh, machine):
    node = machine("h100x8", *job(4411, 81234))
    log(
        node,
        xid(48, "<b>DBE</b>", pid=4411),
        *(xid(31 + 12 * (n % 2), pid=n) for n in range(1, 15)),
    )
    fresh.start().post(node.inventory("--quick"))
    page.open(fresh, "nodes/gpu001")
    first, *notices = page.texts("[data-key=Faults] tbody tr")
    for part in "critical", "Slot 3", "Xid 48", "<b>DBE</b>", "Slurm job 81234", "u1042", "reset":
        assert part in first
    assert len(notices) == 10 and "11 of 15" in page.texts("[data-key=Faults] header")[0]
    page.shows(".timeline", "Fault logged")
    emulate(page.browser, 375, 700)
    assert page.value("document.documentElement.scrollWidth") <= 375


def test_a_nodes_tree_and_adapters_with_their_faults(page, fresh, machine):
    faults = ["[adapter1]", "state = down", "[bridges]", "0000:9a:00.0.current_link_width = 8"]
    fresh.start().post(machine("rails", *faults, "0000:17:00.0.acs = 1d").inventory())
    page.open(fresh, "nodes/gpu001")
    assert (len(page.texts(".pcie .switch")), len(page.texts(".pcie .adapter"))) == (5, 6)
    marks = "ACS acs_redirects adapter_port_down x8 of x16 pcie_link_narrow pcie_link_narrow"
    assert " ".join(page.texts(".pcie .badge")) == marks
    page.click("mlx5_1")
    page.shows("h1", "in gpu001")
