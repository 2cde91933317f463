"""Who the page acts as, and what its dialogs change."""

from support.browser import ENTER, hanging
from support.collector import eventually, reissued
from support.kernel import log, xid
from support.model_node import Card, Node
from support.receiver import new_node, set_dead

LISTED = "dialog .findings li"


def test_it_asks_for_the_token_and_then_says_how_to_connect_a_node(page, guarded):
    fresh = guarded("read", "write")
    page.open(fresh).press("wrong" + ENTER)
    page.shows("[role=alert]", "refused")
    page.press("secret" + ENTER)
    page.shows("pre", f"url: {fresh.url}/api/v1/inventories\n    token_file: ")
    page.shows("pre", 'curl -H "Authorization: Bearer $(cat /etc/gpuinv/token)"')
    page.shows("p", "write_token_file into /etc/gpuinv/token")
    page.open(fresh, "nodes/nobody").shows("[role=alert]", "no node named 'nobody'")
    page.find("#sign-out").click()
    page.shows("h1", "Sign in")


def test_signing_out_empties_every_tab_although_the_collector_hangs(page, guarded):
    fresh = guarded("read")
    set_dead(fresh, new_node(1), False)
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


def test_a_missed_adapter_can_be_let_go(page, fresh, machine):
    whole = machine("rails").inventory("--quick")
    gone, *rest = whole["adapters"]
    finding = {"code": "adapter_missing", "severity": "critical", "adapter": gone["id"]}
    forgotten = whole | {"adapters": rest}
    missed = forgotten | {"findings": [finding | {"message": "it has gone"}]}
    fresh.start()
    for step, inventory in enumerate([whole, missed, forgotten]):
        fresh.post(reissued(inventory, uptime_ms=86_400_000 + step))
    assert fresh.hostnames(finding="adapter_missing") == ["gpu001"]
    page.open(fresh, "nodes/gpu001").shows(".findings", "adapter_missing")
    page.click("Meant to be gone")
    page.click("Let it go", "dialog")
    eventually(lambda: page.texts("h1") == ["gpu001ok"])


def test_a_wrong_token_is_refused_in_its_own_tab(page, guarded):
    collector = guarded("read")
    first = page.open(collector).browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.open(collector).press("wrong" + ENTER)
    page.shows("[role=alert]", "refused")
    page.browser.close()
    page.browser.switch_to.window(first)
    assert page.texts("main [role=alert]") == [""]


def test_a_reader_stays_one_after_an_admin_has_typed_a_token(page, guarded):
    collector = guarded("read", "admin")
    set_dead(collector, new_node(1), True)
    page.open(collector, "nodes/gpu001").press("secret" + ENTER)
    page.shows("#who", "reader")
    page.click("Acknowledge", ".heading")
    page.shows(LISTED, "device_lost")
    page.find("[name=note]").send_keys("known")
    page.find("[name=token]").send_keys("boss" + ENTER)
    page.click("Withdraw")
    page.shows("dialog label", "Admin token")
    assert page.value("Object.values(localStorage)") == ["secret"]
    assert page.texts("#who") == ["anonymous reader"]


def acknowledge(page, within=".heading"):
    """Opens the dialog, types a note, and gives what it lists."""
    page.click("Acknowledge", within)
    listed = eventually(lambda: page.texts(LISTED))
    page.find("[name=note]").send_keys("ticket 7")
    return listed


def test_a_gpu_that_is_lost_while_the_dialog_is_open_is_not_covered(page, fresh):
    node = new_node(1)
    set_dead(fresh.start(), node, True)
    page.open(fresh, "nodes/gpu001").shows("#who", "anonymous admin")
    assert acknowledge(page) == ["criticalSlot 1: device_lost"]
    node.slots[1].is_dead = True
    set_dead(fresh, node, True)
    page.press(ENTER)
    page.shows("td[data-name=Covers]", "Slot 1, device_lost")
    assert page.texts(".device[data-attention] .index") == ["Slot 2"]
    assert fresh.hostnames(attention="true") == ["gpu001"]


def test_a_fault_that_ends_while_the_dialog_is_open_covers_no_silence(page, fresh):
    node = new_node(1)
    set_dead(fresh.start(), node, True)
    acknowledge(page.open(fresh, "nodes/gpu001"))
    set_dead(fresh, node, False)
    page.press(ENTER)
    page.shows("dialog [role=alert]", "changed meanwhile, so nothing was saved")
    page.shows(LISTED, "Its next silence")
    assert fresh.items("acknowledgements") == []


def test_another_xid_shows_under_no_old_note(page, fresh, machine):
    node = machine("h100x8")
    log(node, xid(119, "Timeout waiting for RPC from GSP0"))
    fresh.start().post(node.inventory("--quick"))
    fresh.acknowledge("gpu001", "old note")
    log(node, xid(48, "DBE"), at=86100)
    fresh.post(node.inventory("--quick"))
    page.open(fresh).shows("td[data-name=Problem]", "Xid 48")
    page.open(fresh, "nodes/gpu001").shows("td[data-name=Covers]", "Nothing now")
    assert "old note" not in page.texts(".findings")[0] and "`" not in page.texts(".findings")[0]
    assert "gpuinv faults" in page.texts(".findings code")
    (listed,) = acknowledge(page, ".device")
    assert "Xid 48" in listed and "Xid 119" in listed
    page.press(ENTER)
    eventually(lambda: page.texts("td[data-name=Details]")[:1] == ["ticket 7"])


def test_saving_again_after_no_answer_makes_one(page, fresh):
    set_dead(fresh.start(), new_node(1), True)
    acknowledge(page.open(fresh, "nodes/gpu001"))
    with hanging(fresh):
        page.hurry(patience_ms=300).press(ENTER)
        page.shows("dialog [role=alert]", "trying again does no harm")
    page.hurry().click("Acknowledge", "dialog")
    eventually(lambda: not page.texts("dialog"))
    (made,) = fresh.items("acknowledgements")
    page.click("Withdraw")
    page.shows("dialog", "ticket 7")
    fresh.request("DELETE", f"/api/v1/acknowledgements/{made['id']}")
    page.click("Withdraw", "dialog")
    page.shows("dialog [role=alert]", "nothing left to do")


def test_a_new_problem_has_its_own_severity(page, fresh):
    node = new_node(1)
    set_dead(fresh.start(), node, True)
    fresh.acknowledge("gpu001")
    node.has_old_driver = True
    set_dead(fresh, node, True)
    assert page.open(fresh).texts(".rows .badge") == ["warning", "critical acknowledged"]
    assert page.texts("td[data-name=Problem]") == ["old_driver"]


def test_a_silent_node_is_an_incident_that_can_be_acknowledged(page, fresh, clock):
    fresh.prefix = clock.prefix
    fresh.flags += ["--stale-after", "1s"]
    fresh.start().post(Node("gpu001", [Card(1)], clock).report())
    clock.advance(60)
    eventually(lambda: fresh.items("events", kind="node_silent"))
    (listed,) = acknowledge(page.open(fresh, "incidents"), "td")
    assert "Its silence since 2026-01-01 00:00 UTC" in listed
    page.press(ENTER)
    page.shows("td", "Acknowledged by anonymous: ticket 7")
