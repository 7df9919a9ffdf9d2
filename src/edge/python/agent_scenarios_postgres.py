"""psycopg and psycopg2 open their sockets in libpq, where no audit hook sees them, so each is hooked as it is imported."""

import os

from agent_scenarios_imports import after_import


def addresses_of(options):
    """Where libpq may connect, given the options of a connection."""

    def listed(name, usual):
        return str(options.get(name) or os.environ.get("PG" + name.upper()) or usual).split(",")

    ports = listed("port", "5432")
    for at, host in enumerate(listed("host", listed("hostaddr", "localhost")[0])):
        port = ports[at % len(ports)] or "5432"
        yield f"{host}/.s.PGSQL.{port}" if host.startswith("/") else (host, port)


def hook_psycopg2(module, check):
    own = module._connect

    def connect(dsn, *args, **options):
        check(module.parse_dsn(dsn))
        return own(dsn, *args, **options)

    module._connect = connect


def hook_psycopg(module, check):
    # Every connection, whether or not it is asynchronous, first lists the attempts that it will make.
    def checking(own):
        def attempts(options):
            check(options)
            return own(options)

        return attempts

    for name in ("conninfo_attempts", "conninfo_attempts_async"):
        setattr(module, name, checking(getattr(module, name)))


def install(check_address):
    def check(options):
        for address in addresses_of(options):
            check_address(address)

    after_import("psycopg2._psycopg", lambda module: hook_psycopg2(module, check))
    after_import("psycopg.conninfo", lambda module: hook_psycopg(module, check))
