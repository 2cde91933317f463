"""Input past a limit gets a 4xx that names the cause, and harms nobody else."""

import contextlib
import functools
import gzip
import http.client
import json
import operator
import random
import re
import resource
import select
import socket
import struct

import pytest

from support.collector import Answer, cloned, on_sqlite, reissued

pytestmark = on_sqlite  # The database has no part in these.
MIB = 2**20
GZIP = {"Content-Encoding": "gzip"}
HEAD = b"POST /api/v1/inventories HTTP/1.1\r\nHost: localhost\r\n"


def answer_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Answer(response)


def test_bad_bodies_are_refused_by_name(collector, scan):
    good = scan("h100")
    zipped = gzip.compress(json.dumps(good).encode())
    crowd = [{"id": str(number), "type": "gpu", "state": "ok"} for number in range(257)]
    models = [device | {"name": device["id"]} for device in crowd[:33]]
    findings = [{"code": str(n), "severity": "info", "message": ""} for n in range(513)]
    labels = {str(number): "x" for number in range(257)}
    for body, headers, status, cause in [
        (b"", {}, 400, "empty"),
        (json.dumps(good)[:-1], {}, 400, "not valid UTF-8 JSON"),
        (b'"\xff"', {}, 400, "not valid UTF-8 JSON"),
        (b"[" * 65 + b"]" * 65, {}, 400, "64 levels"),
        (b"[" * 64 + b"]" * 64, {}, 422, "not a valid inventory"),
        (good | {"schema_version": "2.0"}, {}, 422, "major version 1"),
        (good | {"node": {"hostname": ""}}, {}, 422, "$.node.hostname"),
        (good | {"devices": crowd}, {}, 413, "256 devices"),
        (good | {"devices": models}, {}, 413, "32 models"),
        (good | {"findings": findings}, {}, 413, "512 findings"),
        (good | {"findings": findings[:129]}, {}, 413, "128 kinds of finding"),
        (reissued(good, labels=labels), {}, 413, "256 labels"),
        (good, {"Gpuinv-Waited-Ms": "soon"}, 400, "Gpuinv-Waited-Ms"),
        (b"[" + b"{}," * 200_000 + b"{}]", {}, 413, "JSON objects"),
        (b"[" + b"[]," * 200_000 + b"0]", {}, 413, "JSON arrays"),
        (b"[" + b"0," * 1_000_001 + b"0]", {}, 413, "JSON values"),
        (zipped[:-9], GZIP, 400, "not valid gzip"),
        (zipped, {"Content-Encoding": "br"}, 415, "gzip"),
        (gzip.compress(b" " * MIB) * 4096, GZIP, 413, "16 MiB"),
        (iter([b" " * MIB] * 17), {}, 413, "16 MiB"),
        (b" " * (16 * MIB + 1), {}, 413, "16 MiB"),
    ]:
        assert cause in collector.send(body, headers=headers, status=status).error
    assert collector.hostnames() == []


@pytest.mark.parametrize("devices", [[0], [2], [0, 1, 2]])
def test_a_bad_property_is_found_in_any_device(collector, scan, devices):
    cuda, opencl = scan("mixed"), scan("mixed")
    for index in devices:
        cuda["devices"][index]["cuda"]["attributes"]["warp_size"] = "32"
        opencl["devices"][index]["opencl"][0]["properties"]["address_bits"] = True
    place = f"$.devices[{devices[0]}]"
    assert f"{place}.cuda.attributes.warp_size" in collector.send(cuda, status=422).error
    assert f"{place}.opencl[0].properties.address_bits" in collector.send(opencl, status=422).error


def test_a_bad_property_is_found_after_its_like_in_an_unknown_field(collector, scan):
    report = scan("mixed")
    attributes = report["devices"][0]["cuda"]["attributes"]
    attributes["clock_rate"] = "fast"
    report = {"later": {"cuda": {"attributes": attributes}}} | report
    assert "$.devices[0].cuda.attributes.clock_rate" in collector.send(report, status=422).error


def test_a_bad_property_is_found_although_the_first_device_repeats_it_with_a_good_value(
    collector, scan
):
    report = scan("mixed")
    for device in report["devices"]:
        if device.get("cuda"):
            device["cuda"]["attributes"]["async_engine_count"] = "bad"
    bad = '"async_engine_count": "bad"'
    text = json.dumps(report).replace(bad, f'{bad}, "async_engine_count": 2', 1)
    assert "async_engine_count" in collector.send(text, status=422).error


def test_a_repeated_property_is_read_under_an_escaped_name(collector, scan):
    collector.post(json.dumps(scan("h100x8")).replace('"extensions"', r'"exten\u0073ions"'))
    assert len(collector.items("devices", type="gpu", extension="cl_khr_fp64")) == 8


def test_damage_among_repeated_properties_is_found_where_it_is(collector, scan):
    def report_text():
        report = reissued(scan("h100"))
        report["devices"] = [report["devices"][0] | {"id": name} for name in "abc"]
        for device in report["devices"]:
            device["cuda"] = device["cuda"] | {"attributes": {"a": 1, "b": 2, "c": 3, "d": 4}}
        return json.dumps(report, separators=(",", ":"))

    chance, refused = random.Random(1), 0
    for _ in range(200):
        text = report_text()
        at = text.rindex('{"a":1') + chance.randrange(25)
        text = text[:at] + chance.choice(["", *'{}[]:,"\\ ']) + text[at + chance.randrange(2) :]
        try:
            json.loads(text)
        except ValueError:
            error = collector.send(text, status=400).error
            assert int(re.search(r"column (\d+)", error)[1]) >= at
            refused += 1
        else:
            collector.send(text)
    assert 100 < refused < 200


def test_any_part_may_be_missing_or_of_another_type(collector, scan):
    def paths(value, path):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys if len(keys) < 100 else ["extensions", "warp_size"]:
            yield [*path, key]
            if path[-1:] != ["properties"] and key in keys and isinstance(value[key], (dict, list)):
                yield from paths(value[key], [*path, key])

    chance = random.Random(1)
    collector.post(scan("mig"))
    statuses = set()
    for *parents, last in chance.sample(list(paths(scan("mig"), [])), 60):
        report = reissued(scan("mig"))
        parent = functools.reduce(operator.getitem, parents, report)
        parent[last] = chance.choice([None, [], {}, "", -1, 2**63, 1e300])
        if chance.random() < 0.3:
            del parent[last]
        statuses.add(collector.send(report, status=None).status)
    assert statuses == {200, 422}
    assert collector.stop().start().items("devices")


def test_every_label_can_be_filtered(collector, scan):
    labels = {f"key{number:03}": "x" * number * 2 for number in range(1, 257)}
    collector.post(reissued(scan("h100"), labels=labels))
    assert collector.hostnames(label="key256=" + labels["key256"]) == ["gpu001"]
    assert collector.hostnames(label="key256=x") == []


@pytest.mark.parametrize("name", ["label", "name", "driver_version"])
def test_a_filter_takes_256_values(collector, name):
    values = [f"rack={number}" if name == "label" else f"5{number}" for number in range(257)]
    assert collector.hostnames(**{name: ",".join(values[:256])}) == []
    collector.request("GET", f"/api/v1/nodes?{name}={','.join(values)}", status=400)


def test_a_body_of_the_largest_size_is_taken(collector, scan):
    text = json.dumps(scan("h100")).ljust(16 * MIB)
    assert collector.post(text) == "stored"
    assert collector.fetch("nodes", "gpu001").text == text


def test_a_large_body_is_refused_before_it_is_sent(collector):
    with collector.connect() as connection:
        connection.sendall(HEAD + b"Content-Length: 99999999999\r\n\r\n")
        assert answer_on(connection).status == 413


def test_slow_senders_time_out(start):
    collector = start("--request-timeout", "1s")
    with collector.connect() as silent, collector.connect() as dripping:
        dripping.sendall(HEAD + b"Content-Length: 1000\r\n\r\n")
        while not select.select([dripping], [], [], 0.2)[0]:
            dripping.sendall(b" ")
        answer = answer_on(dripping)
        assert answer.status == 408 and "limit of 1s" in answer.error
        assert silent.recv(1) == b""


def test_senders_that_hang_up_do_not_keep_it_from_stopping(collector, scan):
    for name in "abcd":
        body = json.dumps(cloned(scan("h100"), name)).encode()
        with collector.connect() as connection:
            connection.sendall(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert collector.post(scan("h100")) == "stored"
    collector.stop()


def test_idle_connections_keep_nobody_waiting(start, scan):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 4200:
        pytest.skip("needs 4,200 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    collector = start("--request-timeout", "1h")
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(collector.connect()) for _ in range(2000)]
        for connection in idle[::2]:
            connection.sendall(HEAD + b"Content-Length: 1000\r\n\r\n{")
        assert collector.post(scan("h100")) == "stored"
        assert collector.hostnames() == ["gpu001"]
        idle[1].sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert answer_on(idle[1]).text == "ok\n"


def test_bodies_that_outgrow_the_memory_wait_on_disk(collector, scan):
    bodies = [json.dumps(cloned(scan("h100"), name)).ljust(3 * MIB).encode() for name in "abcd"]
    with contextlib.ExitStack() as stack:
        senders = [stack.enter_context(collector.connect()) for _ in bodies]
        for sender, body in zip(senders, bodies):
            sender.sendall(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body[:-1])
        for sender in senders:
            sender.sendall(b" ")
            assert answer_on(sender).status == 200
    assert [collector.fetch("nodes", name).body for name in "abcd"] == bodies
    assert not list(collector.folder.glob(".gpuinv-*"))
