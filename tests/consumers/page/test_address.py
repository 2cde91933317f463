"""The address is the state: filters, downloads and Back agree with what is shown."""

import json
import time

from support import simulated_fleet
from support.browser import ENTER, RIGHT, hanging
from support.clock import stamp
from support.collector import cloned, eventually
from support.receiver import new_node, set_dead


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


def test_a_list_never_answers_an_older_question(page, fleet):
    page.open(fleet, "devices")
    with hanging(fleet):
        page.find("[name=min_memory]").send_keys("70")
        assert page.texts("[role=status]") == ["Searching…"]
        page.click("Download CSV")
        page.hurry(patience_ms=300).shows("#warning", "does not answer")
        assert not page.find(".results").is_displayed()
    wanted = fleet.get("devices", min_memory="70GiB")["total"]
    page.hurry().shows("[role=status]", f"of {wanted} devices")
    assert len(page.downloaded("devices.csv").splitlines()) == 1 + wanted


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


def test_it_goes_on_updating_whatever_has_the_focus(page, fresh):
    page.open(fresh.start()).hurry().find("pre").click()
    page.value("getSelection().selectAllChildren(document.querySelector('pre'))")
    time.sleep(0.5)
    assert "collectors:" in page.value("String(getSelection())") and page.texts("pre:focus")
    nodes = [new_node(number) for number in (2, 10)]
    for node in nodes:
        set_dead(fresh, node, False)
    page.shows("h1", "All 2 nodes are ok")
    eventually(lambda: len(page.texts(".cells a")) == 2)  # The map is another request's answer.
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


def test_it_says_when_it_is_out_of_date_also_behind_nginx(page, fresh, proxy):
    set_dead(fresh.start(), new_node(1), False)
    with proxy(fresh) as url:
        page.browser.get(f"{url}#/nodes/gpu001")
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


def test_a_bad_filter_is_marked_and_left_out_of_the_list_and_its_download(page, fleet):
    wanted = fleet.get("devices", vendor="amd")["total"]
    page.open(fleet, "devices?vendor=amd&min_memory=lots&at=2026-02-31&colour=red")
    assert page.count() == wanted and page.texts(".banner") == []
    assert sorted(page.texts("[aria-invalid]", "name")) == ["at", "colour", "min_memory"]
    page.shows("[role=alert]", "2026-02-31")
    assert page.texts("[name=at]", "value") == ["2026-02-31"]
    page.click("Download CSV")
    assert len(page.downloaded("devices.csv").splitlines()) == 1 + wanted


def test_no_filter_gives_an_empty_list_without_its_reason(page, fleet):
    page.open(fleet, "nodes?driver=550&driver=570")
    assert page.texts(".rows .host") == fleet.hostnames(driver="550,570")
    assert page.open(fleet, "nodes?driver=<580&vendor=nvidia").count() == len(
        fleet.hostnames(driver="550,570")
    )
    for view, field in [
        ("events?node=train", "node"),
        ("events?since=2026-02-02&until=2026-01-01", "since"),
        ("report?from=2026-02-02&to=2026-01-01", "from"),
        ("nodes?finding=other_driver", "finding"),
        ("?at=2999-01-01", "at"),
    ]:
        page.open(fleet, view).shows("[role=alert]", "is left out")
        assert page.texts("[aria-invalid]", "name") == [field] and page.texts(".banner") == []
    page.open(fleet, "nodes/train-001?at=2999-01-01").shows("[role=alert]", "left out")
    assert page.texts(".banner[data-key=past]") == []


def test_a_finding_that_only_informs_is_listed_when_it_is_asked_for(page, fresh):
    report = new_node(1).report()
    report["findings"] = [{"code": "other_driver", "severity": "info", "message": "vfio has it"}]
    fresh.start().post(report)
    assert page.open(fresh, "incidents").count() == 0
    assert "other_driver" in page.texts("#code-suggestions option", "value")
    page.find("[name=code]").send_keys("other_driver")
    page.shows("td", "vfio has it")


def test_labels_are_shown_suggested_and_filtered_by(page, fleet):
    for view in ("nodes", "devices"):
        assert "rack=t02" in page.open(fleet, view).texts("#label-suggestions option", "value")
        page.follow(".labels a")
        assert page.address() == f"#/{view}?label=rack%3Di01"
        assert page.count() == fleet.get(view, label="rack=i01")["total"] > 0
        assert set(page.texts(".labels")) == {"rack=i01"}


def test_the_last_day_of_events(page, fleet):
    page.open(fleet, "events?until=2026-01-01").click("Last 24 hours")
    eventually(lambda: page.texts("[name=since]", "value") == ["24h"])
    recent = fleet.get("events", since="24h", by="occurred_at")["total"]
    assert 0 < page.count() == recent < fleet.get("events")["total"]


def test_a_past_view_counts_ages_from_its_own_time(page, fresh, clock, machine):
    fresh.prefix = clock.prefix
    fresh.start().post(machine("h100").inventory("--quick") | {"collected_at": stamp(clock.now)})
    then = stamp(clock.advance(3 * 3600))
    clock.advance(30 * 86400)
    page.open(fresh, f"nodes?at={then}").shows("td[data-name=Seen]", " ago")
    assert "days" not in "".join(page.texts("td"))
    eventually(lambda: time.time() % 86400 < 86400 - 30)  # The browser's day must not end now.
    today = stamp(time.time())[:10]
    clock.advance(int(time.time()) - clock.now)
    page.open(fresh, f"?at={today}").shows(".banner", "not over")


def test_a_login_page_is_neither_saved_nor_taken_for_success(page, fresh, proxy):
    set_dead(fresh.start(), new_node(1), True)
    login = "default_type text/html; return 200 '<p>Log in</p>';"
    with proxy(fresh, f"location ~ /(slurm/.*|nodes/gpu002)$ {{ {login} }}") as url:
        set_dead(fresh, new_node(2), False)
        page.browser.get(f"{url}#/nodes")
        page.click("Slurm nodes.conf")
        page.shows("button", "failed: something other than the collector has answered")
        assert list((page.folder / "downloads").iterdir()) == []
        script = """const {retireButton} = await import('./assets/manage.js');
                    retireButton('gpu002').click()"""
        page.value(f"(async () => {{{script}}})()")
        page.click("Retire", "dialog")
        page.shows("dialog [role=alert]", "Something other than the collector")
        page.browser.get("about:blank")
