import email.utils
import gzip
import json
import time

import pytest

from support.agent import wait_for
from support.mock_collector import Answer, MockCollector

TOKEN = "s3cret-t0ken"


def test_posts_the_inventory_itself(reporter, collector):
    agent = reporter(headers={"X-Site": "north"})
    agent.once()
    (request,) = collector.requests
    assert request.report == agent.inventory()
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Content-Encoding"] is None
    assert request.headers["X-Site"] == "north"
    assert agent.spooled() == []


def test_a_report_is_on_disk_while_it_is_sent(reporter, collector):
    agent = reporter()
    on_disk = []

    def answer(request):
        on_disk.extend(json.loads(gzip.decompress(path.read_bytes())) for path in agent.spooled())
        return Answer()

    collector.answer = answer
    agent.once()
    assert on_disk == [agent.inventory()]


@pytest.mark.parametrize("status", [200, 201, 202, 204])
def test_any_2xx_is_delivery(reporter, collector, status):
    collector.always(status)
    agent = reporter()
    agent.once()
    assert agent.spooled() == agent.refused() == []


def test_other_statuses_keep_the_report_until_it_is_taken(reporter, collector):
    statuses = [301, 307, 401, 403, 404, 405, 408, 429, 500, 501, 502, 503, 504]
    collector.first(*(Answer(code, {"Location": collector.url + "/moved"}) for code in statuses))
    agent = reporter().start()
    agent.wait_for_log("delivering again")
    assert [r.report for r in collector.requests] == [agent.inventory()] * (len(statuses) + 1)
    assert {request.path for request in collector.requests} == {"/reports"}
    assert all(f"HTTP {status}" in agent.log() for status in statuses)
    assert agent.spooled() == agent.refused() == []


def test_a_fault_of_the_set_up_is_retried_slowly(reporter, collector):
    collector.always(401)
    reporter(max_backoff="5m").start()
    first = wait_for(lambda: collector.requests)[0]
    # The first retry of a 503 comes within a second.
    wait_for(lambda: time.monotonic() > first.arrived + 1.5)
    assert len(collector.requests) == 1


@pytest.mark.parametrize("status", [400, 413, 415, 422])
def test_a_report_refused_for_good_is_set_aside(reporter, collector, status):
    collector.first(Answer(503), Answer(status, body=b"field\nis wrong"))
    agent = reporter()
    agent.once(status=1)
    first = agent.inventory()
    agent.once(status=1)
    assert collector.reports() == [agent.inventory()]
    (kept,) = agent.refused()
    assert json.loads(gzip.decompress(kept.read_bytes())) == first
    assert kept.with_name(kept.name + ".reason").read_text() == f"HTTP {status} (field is wrong)\n"
    agent.once()


def test_a_report_that_alone_draws_500_does_not_block_the_rest(reporter, collector):
    collector.answer = lambda r: Answer(500 if r.report["node"]["hostname"] == "gpu017" else 200)
    agent = reporter().start()
    second = agent.reload(node_name="gpu018")
    wait_for(agent.refused)
    assert collector.reports() == [second]


def test_a_collector_that_fails_on_everything_costs_nothing(reporter, collector):
    collector.always(500)
    agent = reporter().start()
    agent.reload(node_name="gpu018")
    wait_for(lambda: len(collector.requests) > 30)
    assert len(agent.spooled()) == 2 and agent.refused() == []
    assert agent.log().count("cannot deliver") == 1


def test_a_lost_reply_sends_the_same_report_again(reporter, collector):
    collector.first(Answer(lost=True))
    agent = reporter().start()
    agent.wait_for_log("delivering again")
    assert [request.report for request in collector.requests] == [agent.inventory()] * 2


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_even_against_new_reports(reporter, collector, as_date):
    def answer(request):
        value = email.utils.formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return Answer() if collector.requests else Answer(429, {"Retry-After": value})

    collector.answer = answer
    reporter().start().scan()
    wait_for(collector.reports)
    assert collector.requests[1].arrived - collector.requests[0].arrived >= 0.99


def test_gzip_on_request_and_plain_where_that_is_refused(reporter, collector):
    collector.first(Answer(415))
    agent = reporter(compress=True)
    agent.once()
    assert [request.headers["Content-Encoding"] for request in collector.requests] == ["gzip", None]
    assert [request.report for request in collector.requests] == [agent.inventory()] * 2


def test_a_huge_reply_is_cut_short(reporter, collector):
    collector.always(503, body=b"x" * 50_000_000)
    assert len(reporter().once(status=1).stderr) < 3000


def test_a_silent_collector_times_out(reporter, collector):
    collector.always(hang=True)
    assert "timed out" in reporter(timeout="200ms").once(status=1).stderr


def test_a_hung_collector_delays_nothing_else(make_agent, collector):
    with MockCollector() as hung:
        hung.always(hang=True)
        agent = make_agent(collectors=[{"url": hung.url, "timeout": "1h"}, {"url": collector.url}])
        agent.start()
        wait_for(lambda: hung.requests)
        latest = agent.reload(node_name="gpu018")
        wait_for(lambda: latest in collector.reports())
        agent.stop()
    assert len(agent.spooled()) >= 2


def test_the_token_is_read_as_people_save_it_and_never_logged(reporter, collector):
    collector.answer = lambda request: Answer(401, body=str(request.headers).encode()[-120:])
    url = collector.url.replace("//", "//user:passw0rd@") + "/p4th?key=qu3ry"
    agent = reporter(url=url, token_file="token", headers={"X-Key": "h3ader"})
    (agent.folder / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
    log = agent.once("--verbose", status=1).stderr
    assert collector.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"
    assert "Bearer ***" in log
    assert not any(secret in log for secret in (TOKEN, "passw0rd", "p4th", "qu3ry", "h3ader"))


def test_a_token_can_arrive_and_rotate_without_a_reload(reporter, collector):
    collector.answer = lambda r: Answer(200 if r.headers["Authorization"] == "Bearer new" else 401)
    agent = reporter(token_file="token").start()
    agent.wait_for_log("token: No such file")
    for text, outcome in [("a\nX: b", "one token"), ("old", "401"), ("new", "delivering again")]:
        (agent.folder / "token").write_text(text)
        agent.wait_for_log(outcome)
    assert collector.reports() == [agent.inventory()]


def test_a_token_from_a_systemd_credential(reporter, collector, tmp_path):
    agent = reporter(token_credential="site")
    assert "LoadCredential=site:FILE" in agent.once(status=1).stderr
    (tmp_path / "site").write_text(TOKEN)
    agent.env["CREDENTIALS_DIRECTORY"] = str(tmp_path)
    agent.once()
    assert collector.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"


def test_proxies_from_the_file_and_the_environment(reporter, collector):
    with MockCollector() as proxy:
        address = proxy.url.removesuffix("/reports")
        reporter(proxy=address).once()
        for agent in reporter(), reporter(proxy=""):
            agent.env |= {"http_proxy": address, "no_proxy": "", "NO_PROXY": ""}
            agent.once()
    assert [request.path for request in proxy.requests] == [collector.url] * 2
    assert len(collector.requests) == 1
