"""A real gpuinv-collector, and a client that holds each of its answers against the description."""

import contextlib
import copy
import functools
import http.client
import json
import re
import signal
import socket
import subprocess
import time
import uuid
from urllib.parse import quote, urlencode, urlsplit

import jsonschema
import pytest
import yaml

from support.ports import reserve_port
from support.postgres import PASSWORD
from support.programs import BUILD, ROOT, run

COLLECTOR = BUILD / "bin/gpuinv-collector"

# Without one of these, a test in tests/collector runs on both.
on_sqlite = pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("engine", ["postgresql"], indirect=True)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@functools.cache
def description():
    return yaml.load((ROOT / "schema/openapi.yaml").read_text(), yaml.CSafeLoader)


@functools.cache
def strict_resolver():
    """A field that the description lacks is a fault too. Others test the inventory's schema."""
    document = copy.deepcopy(description())
    schemas = document["components"]["schemas"]
    schemas["Node"]["properties"] |= {"devices": True, "inventory": True}
    for schema in schemas.values():
        if "properties" in schema:
            schema.setdefault("additionalProperties", False)
    return jsonschema.RefResolver("", document, store={"inventory-1.schema.json": {}})


def check_against_description(method, path, answer):
    for template, item in description()["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path) and method.lower() in item:
            response = item[method.lower()]["responses"][str(answer.status)]
            if "$ref" in response:
                response = strict_resolver().resolve(response["$ref"])[1]
            kind = answer.headers.get_content_type()
            value = answer.json if kind == "application/json" else answer.text
            schema = response["content"][kind]["schema"]
            jsonschema.Draft202012Validator(schema, resolver=strict_resolver()).validate(value)


class Answer:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()
        self.text = self.body.decode()

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.json["error"]


def reissued(inventory, **node):
    """A new report of the same inventory, with these fields of `node` changed."""
    return inventory | {"report_id": str(uuid.uuid4()), "node": inventory["node"] | node}


def cloned(inventory, hostname, **node):
    """The same machine under another name, with other GPUs."""
    text = json.dumps(reissued(inventory, hostname=hostname, **node))
    own = uuid.uuid5(uuid.NAMESPACE_DNS, hostname).hex[:8]
    return json.loads(re.sub(r"(GPU|MIG)-[0-9a-f]{8}", rf"\1-{own}", text))


class Collector:
    def __init__(self, folder, *flags, prefix=(), db=None, program=COLLECTOR):
        self.folder = folder
        self.db = db or folder / "fleet.db"
        self.flags = ["--config", "/dev/null", "--db", self.db, "--listen", "127.0.0.1:0", *flags]
        self.prefix = prefix
        self.program = program
        self.process = None
        self.port = None
        self.tls = None
        self.token = None

    def command(self):
        flags = dict(zip(self.flags[::2], self.flags[1::2]))
        if self.process:
            flags["--listen"] = f"127.0.0.1:{self.port}"
        words = [*self.prefix, self.program, *(word for pair in flags.items() for word in pair)]
        return list(map(str, words))

    def start(self):
        return self.launch().wait_until_up()

    def launch(self):
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(self.command(), stderr=log)
        return self

    def wait_until_up(self):
        eventually(lambda: "listening on" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.url = re.search(r"listening on (\S+)", self.log())[1]
        self.port = urlsplit(self.url).port
        return self

    def stop(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(60) == 0, self.log()
            self.keep_port()
            assert PASSWORD not in self.log()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.keep_port()
        return self

    def keep_port(self):
        """For its next start, and so that its clients reach no server of another test file."""
        if self.port:
            with contextlib.suppress(OSError):  # Only a next start is harmed, and that says so.
                reserve_port(self.port)

    def log(self):
        return (self.folder / "log").read_text()

    def run(self, *words, **options):
        """Another command of the program, on the same database."""
        return run(*self.command(), *words, **options)

    def reload(self):
        """Gives the line of the log that says how it went."""
        before = len(self.log())
        self.process.send_signal(signal.SIGHUP)
        return eventually(lambda: re.search(".*(reloaded|keeping).*", self.log()[before:]))[0]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def request(self, method, path, body=None, headers=(), status=200, token=None):
        """`status=None` accepts any status that the description names."""
        if self.tls:
            client = http.client.HTTPSConnection("localhost", self.port, context=self.tls)
        else:
            client = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = dict(headers)
        if token or self.token:
            headers["Authorization"] = f"Bearer {token or self.token}"
        try:
            client.request(method, path, body, headers)
            answer = Answer(client.getresponse())
        finally:
            client.close()
        assert status in (None, answer.status), f"{answer.status}: {answer.text[:500]}"
        check_against_description(method, path.partition("?")[0], answer)
        return answer

    def send(self, body, **options):
        body = json.dumps(body) if isinstance(body, dict) else body
        return self.request("POST", "/api/v1/inventories", body, **options)

    def post(self, inventory, **options):
        return self.send(inventory, **options).json["outcome"]

    def fetch(self, *pieces, status=200, token=None, **query):
        path = "/".join(quote(str(piece), safe="") for piece in pieces)
        path = f"/api/v1/{path}?{urlencode(query)}"
        return self.request("GET", path, status=status, token=token)

    def get(self, *pieces, **query):
        return self.fetch(*pieces, **query).json

    def items(self, *pieces, **query):
        """Of all pages."""
        page = self.get(*pieces, **query)
        items = page["items"]
        while page["next"]:
            page = self.get(*pieces, **query, cursor=page["next"])
            items += page["items"]
        assert len(items) == page["total"]
        return items

    def acknowledge(self, node, note="known", status=200, token=None, headers=(), **more):
        body = json.dumps({"node": node, "note": note, **more})
        return self.request("POST", "/api/v1/acknowledgements", body, headers, status, token).json

    def hostnames(self, **query):
        return [node["hostname"] for node in self.items("nodes", **query)]

    def kinds(self, **query):
        """Of the events, oldest first."""
        return [event["kind"] for event in reversed(self.items("events", **query))]
