"""The web page in Chromium, on the simulated fleet."""

import json

import pytest

from support import simulated_fleet
from support.browser import emulate, launch
from support.collector import Collector, eventually, reissued

TAB, ENTER, RIGHT = "\ue004", "\ue007", "\ue014"
VIEWS = ["", "nodes", "devices", "events", "outliers", "nodes/train-001", "nodes/shared-001"]


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, collector, view=""):
        self.browser.get("about:blank")
        self.browser.get(f"{collector.url}/#/{view}")
        eventually(lambda: self.texts("main:not([aria-busy]) h1"))
        return self

    def texts(self, selector, attribute="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self.browser.execute_script(script, selector, attribute)

    def shows(self, selector, text):
        eventually(lambda: any(text in found for found in self.texts(selector)))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, keys):
        self.browser.switch_to.active_element.send_keys(keys)

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def errors(self):
        return [entry["message"] for entry in self.browser.get_log("browser")]


@pytest.fixture(scope="module")
def browser():
    with launch() as browser:
        yield browser


@pytest.fixture
def page(browser):
    emulate(browser, 1400, 900)
    page = Page(browser)
    yield page
    assert page.errors() == []


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    collector = Collector(tmp_path_factory.mktemp("fleet")).start()
    simulated_fleet.fill(collector.post, 40)
    yield collector
    collector.stop()


@pytest.fixture
def fresh(tmp_path):
    collector = Collector(tmp_path)
    yield collector
    collector.stop()


def test_the_overview_puts_the_worst_first_and_has_a_cell_for_each_node(page, fleet):
    sick = fleet.hostnames(state="critical") + fleet.hostnames(state="warning")
    assert page.open(fleet).texts("h1") == [f"{len(sick)} of 40 nodes need attention"]
    assert page.texts(".rows .host") == sick[:6]
    nodes = [f"{node['hostname']}: {node['state']}" for node in fleet.items("nodes")]
    assert page.texts(".cells a", "ariaLabel") == nodes
    assert page.texts(".tile strong")[:2] == ["40", str(fleet.get("summary")["gpus"]["total"])]
    marks = "[...document.querySelectorAll('.legend .mark')]"
    assert len(set(page.value(f"{marks}.map(e => getComputedStyle(e).maskImage)"))) == 5
    loaded = page.value("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert loaded and all(url.startswith(fleet.url) for url in loaded)

    page.browser.find_element("link text", "550.163.01").click()
    page.shows("[role=status]", f"{fleet.get('devices', driver='550')['total']} devices")


def test_the_keyboard_reaches_the_map_and_the_search(page, fleet):
    page.open(fleet).press(TAB + ENTER)
    for _ in range(20):
        if page.texts(".cells :focus"):
            break
        page.press(TAB)
    page.press(RIGHT + RIGHT)
    page.shows(".caption", "infer-003")
    page.press(ENTER)
    page.shows("h1", "infer-003")

    serial = fleet.items("devices", node="sim-002")[1]["serial"]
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
    assert all("400" in error for error in page.errors())
    page.find(".filters [name=q]").send_keys("-002")
    eventually(lambda: page.texts(".rows .host") == ["sim-002"] * 4)
    page.open(fleet, page.browser.current_url.split("#/")[1])
    assert page.texts(".rows .host") == ["sim-002"] * 4

    behaviour = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page.find(".actions button").click()
    file = tmp_path / "devices.csv"
    eventually(lambda: file.exists() and file.read_text().count("sim-002") == 4)


def test_the_node_page(page, fleet):
    (name,) = fleet.hostnames(finding="device_lost")
    page.open(fleet, f"nodes/{name}").shows(".findings", "Look for Xid errors")
    (lost,) = fleet.items("devices", node=name, state="unavailable")
    page.shows(".device[data-state=unavailable]", lost["serial"])
    assert page.texts(".matrix .linked") == ["NV18"] * 7 * 6
    assert page.texts(".timeline b") == ["Finding raised", "State changed", "Node first seen"]
    page.find("[aria-label='Search properties']").send_keys("warp_size")
    page.shows(".properties", "devices.7.cuda.attributes.warp_size32")

    page.open(fleet, "nodes/shared-001")
    assert page.texts(".partitions li")[:3] == ["3g.20gb", "2g.10gb", "1g.5gb"]
    page.find(".properties summary").click()
    page.shows(".properties details", "version")


def test_a_devices_history(page, fleet):
    (moved,) = fleet.items("events", kind="device_moved")
    page.open(fleet, "events?kind=device_moved").find("td[data-name=Device] a").click()
    page.shows("h2", "Where it has been")
    assert page.texts(".rows .host") == [moved["node"], moved["from_node"]]


def test_a_phone_needs_no_sideways_scrolling(page, fleet):
    emulate(page.browser, 360, 740)
    for view in VIEWS:
        assert page.open(fleet, view).texts(".notice") == []
        assert page.value("document.documentElement.scrollWidth") <= 360, view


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
    fresh.flags += ["--read-token-file", tmp_path / "token"]
    page.open(fresh.start()).press("wrong" + ENTER)
    page.shows("[role=alert]", "refused")
    page.press("secret" + ENTER)
    page.shows("pre", f"url: {fresh.url}/api/v1/inventories")
    page.open(fresh, "nodes/nobody").shows("[role=alert]", "no node named 'nobody'")
    page.find("#sign-out").click()
    page.shows("h1", "Sign in")
    page.browser.get("about:blank")
    assert all("401" in error or "404" in error for error in page.errors())


def test_a_nodes_text_stays_text_and_a_bare_inventory_shows(page, fresh):
    text = "<img src=x onerror=alert(1)>\"'/?#%"
    report = json.loads(simulated_fleet.scan("train", simulated_fleet.LOST))
    report = reissued(report, hostname=text, labels={text: text}) | {"big": 2**64 - 1}
    report["devices"][0] |= {"name": text, "serial": text}
    report["findings"][0] |= {"message": text, "advice": text}
    fresh.start().post(report)
    for view in ("devices", "events", "nodes", ""):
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
