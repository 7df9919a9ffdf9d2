"""SQLite writes its files natively, so each connection gets an authorizer that asks before a statement may write."""

import _thread
import os

# SQLite's codes for PRAGMA and ATTACH, and for READ, SELECT, TRANSACTION, DETACH, FUNCTION, SAVEPOINT and RECURSIVE.
PRAGMA, ATTACH = 19, 24
ONLY_READS = {20, 21, 22, 25, 31, 32, 33}
# As in ../hooks/read-sql.ts.
STORED_PRAGMAS = {"journal_mode", "user_version", "application_id", "schema_version", "auto_vacuum", "default_cache_size"}
REWRITING_PRAGMAS = {"optimize", "incremental_vacuum", "wal_checkpoint"}


def read_name(name):
    """A database's path, and the mode that its URI asks for, if it is a URI."""
    name = os.fsdecode(name)
    if not name.startswith("file:"):
        return name, None
    from urllib.parse import parse_qs, unquote, urlsplit

    parts = urlsplit(name)
    return unquote(parts.path), parse_qs(parts.query).get("mode", [None])[-1]


def file_of(name):
    """None for a database in memory."""
    path, mode = read_name(name)
    return None if mode == "memory" or path in ("", ":memory:") else os.path.join(os.getcwd(), path)


def authorizer_for(files, check_write):
    def authorize(action, first, second, database, _trigger):
        try:
            if action == ATTACH:
                # The name of a file that is given as a parameter is not told.
                attached = "/(a file that the statement computes)" if first is None else file_of(first)
                files.extend([attached] if attached else [])
                if attached and not os.path.exists(attached):
                    check_write(attached)
            elif action not in ONLY_READS and database != "temp":
                name = (first or "").lower()
                if action != PRAGMA or name in REWRITING_PRAGMAS or (name in STORED_PRAGMAS and second):
                    for each in files:
                        check_write(each)
            return 0
        except PermissionError:
            return 1

    return authorize


def install(check_write):
    """Gives the handler of the audit event, for a connection that is made by its class and so gets no authorizer."""
    try:
        import _sqlite3
    except ImportError:
        return lambda _name: None
    own, connecting = _sqlite3.connect, set()

    class Connection(_sqlite3.Connection):
        def backup(self, target, **options):
            # A backup asks no authorizer.
            for file in getattr(target, "watched_files", []):
                check_write(file)
            return super().backup(target, **options)

    def connect(database, *args, **options):
        if len(args) < 5:
            # A statement is authorized as it is prepared, and the policy may have changed since.
            options = {"factory": Connection, **options, "cached_statements": 0}
        connecting.add(_thread.get_ident())
        try:
            connection = own(database, *args, **options)
        finally:
            connecting.discard(_thread.get_ident())
        # SQLite itself keeps such a connection from writing, and it may still have temporary tables.
        is_read_only = options.get("uri") and read_name(database)[1] == "ro"
        files = [] if is_read_only else [file for file in [file_of(database)] if file]
        if isinstance(connection, Connection):
            connection.watched_files = files
        connection.set_authorizer(authorizer_for(files, check_write))
        return connection

    def on_connect(name):
        file = file_of(name)
        if file and not (_thread.get_ident() in connecting and os.path.exists(file)):
            check_write(file)

    _sqlite3.connect = connect
    return on_connect
