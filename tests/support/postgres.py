"""A throw-away PostgreSQL on loopback, which asks for a password."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

from support.ports import reserve_port
from support.programs import lacking, run

PASSWORD = "hunter2-of-the-database"


class Postgres:
    def __init__(self, is_durable=False):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or lacking("PostgreSQL")
        self.programs = found[-1].parent
        self.port = reserve_port()
        self.is_durable = is_durable
        self.numbers = itertools.count()
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gpuinv-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "password").write_text(PASSWORD)
        flags = "-D data -U gpuinv -A md5 --pwfile password -E UTF8 --locale C --no-sync"
        self.run("initdb", *flags.split())
        with open(self.folder / "data/postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            settings.write(f"unix_socket_directories = ''\nfsync = {self.is_durable}\n")
        return self.start()

    def __exit__(self, *_):
        self.run("pg_ctl", "-D", "data", "stop", "-m", "immediate", status=None)
        shutil.rmtree(self.folder)

    def run(self, program, *words, **options):
        return run(self.programs / program, *words, cwd=self.folder, user=self.user, **options)

    def start(self):
        self.run("pg_ctl", "-D", "data", "-l", "log", "start")
        return self

    def stop(self, mode):
        self.run("pg_ctl", "-D", "data", "stop", "-m", mode)

    def url(self, name):
        return f"postgresql://gpuinv:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def create(self, options=""):
        """The URL of a new, empty database."""
        name = f"fleet{next(self.numbers)}"
        self.sql(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def sql(self, url, statement):
        lines = self.run("psql", "-XAt", url, "-c", statement, env={"PGTZ": "UTC"}).stdout
        return [tuple(line.split("|")) for line in lines.splitlines()]
