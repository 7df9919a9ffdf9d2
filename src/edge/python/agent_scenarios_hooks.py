"""Turns what a Python child tries into the effects of ../effect.ts."""

import _socket
import _thread
import os
import sys
from functools import partial

import agent_scenarios_link as link
import agent_scenarios_network as network

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# By audit event, each file that it changes: the action, the place of the path, and the place of its folder's descriptor.
FILE_EVENTS = {
    "os.remove": [("delete", 0, 1)],
    "os.rmdir": [("delete", 0, 1)],
    "shutil.rmtree": [("delete", 0, 1)],
    "os.rename": [("move", 0, 2), ("move", 1, 3)],
    "os.mkdir": [("make the folder", 0, 2)],
    "os.link": [("write to", 0, 2), ("create", 1, 3)],
    "os.symlink": [("create", 1, 2)],
    "os.truncate": [("write to", 0, 2)],
    "os.chmod": [("write to", 0, 2)],
    "os.chown": [("write to", 0, 3)],
    "os.utime": [("write to", 0, 3)],
    "os.setxattr": [("write to", 0, 4)],
    "os.removexattr": [("write to", 0, 2)],
}
# These modules of the standard library start programs such as uname, only to learn about the machine.
ASKS_MACHINE = {"platform", "ctypes.util", "uuid"}

# By thread, the descriptor of the folder in which it is opening a file.
opening_in = {}


def path_of(file, folder=None):
    if isinstance(file, int):
        return path_of_descriptor(file)
    path = os.fsdecode(file)
    if os.path.isabs(path):
        return path
    return os.path.join(os.getcwd() if folder in (None, -1) else path_of_descriptor(folder), path)


def path_of_descriptor(descriptor):
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def check_file(action, path, **more):
    is_bytecode = "__pycache__" in path.split(os.sep) or path.startswith(sys.pycache_prefix or "\0")
    if path != os.devnull and not (is_bytecode and ".." not in path):
        link.ask(effect={"kind": "file", "action": action, "path": path, **more})


def on_open(file, _mode, flags):
    if flags & WRITING and not isinstance(file, int):
        # A file with no name is opened by its folder.
        is_nameless = hasattr(os, "O_TMPFILE") and flags & os.O_TMPFILE == os.O_TMPFILE
        if not is_nameless and not (caller() == "tempfile" and os.path.isdir(file)):
            action = "append to" if flags & os.O_APPEND and not flags & os.O_TRUNC else "write to"
            check_file(action, path_of(file, opening_in.get(_thread.get_ident())))


def hook_open():
    """The audit event of os.open leaves out the folder that a path is relative to."""
    own = os.open

    def open_in(path, flags, mode=0o777, *, dir_fd=None):
        opening_in[_thread.get_ident()] = dir_fd
        try:
            return own(path, flags, mode, dir_fd=dir_fd)
        finally:
            opening_in.pop(_thread.get_ident(), None)

    # Not a plain function, which would become a method of a class that keeps it, as pathlib's once did.
    os.open = partial(open_in)
    if own in os.supports_dir_fd:
        os.supports_dir_fd.add(os.open)


def caller():
    """The first module on the stack that is neither this one nor subprocess."""
    frame = sys._getframe()
    while frame and frame.f_globals.get("__name__") in (__name__, "subprocess"):
        frame = frame.f_back
    return frame and frame.f_globals.get("__name__")


def check_start(file, args, cwd, env, can_set=True):
    if caller() in ASKS_MACHINE:
        return
    variables = os.environ if env is None else env
    texts = {os.fsdecode(name): os.fsdecode(value) for name, value in variables.items()}
    words = [os.fsdecode(word) for word in (file, *args)]
    # Its variables have been taken already, and without ours nothing below it would be watched.
    if not can_set and any(texts.get(name) != os.environ.get(name) for name in (link.VARIABLE, "NODE_OPTIONS", "PYTHONPATH")):
        words.insert(0, "env")
    start = {"file": words[0], "args": words[1:], "cwd": path_of(cwd or os.getcwd()), "env": texts}
    answer = link.ask(start=start, canSet=can_set)
    for name, value in answer["variables"].items() if can_set else ():
        # A program inherits these, and this process's own clients do not see them.
        if env is None and name.upper().endswith("_PROXY"):
            os.putenv(name, value)
        else:
            variables[name] = value


def on_popen(file, args, cwd, env):
    # On Windows the arguments are one text.
    check_start(file or args.split()[0], args[1:] if isinstance(args, (list, tuple)) else [], cwd, env)


def on_exec(file, args, env):
    if sys._getframe(2).f_globals.get("__name__") != "subprocess":
        check_start(file, args[1:], None, env, can_set=False)


def on_kill(pid, signal):
    if signal == 0 or pid == os.getpid() or caller() in ("multiprocessing.popen_fork", "asyncio.base_subprocess"):
        return
    try:
        os.waitid(os.P_PID, abs(pid), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (AttributeError, OSError):
        if sys._getframe(2).f_globals.get("__name__") != "subprocess":
            link.ask(effect={"kind": "command", "action": "send a signal to", "names": ["kill"], "places": []})


HANDLERS = {
    "open": on_open,
    # It names a file only for a native module.
    "import": network.on_import,
    "socket.connect": network.on_connect,
    "socket.sendto": network.on_send_to,
    "socket.sendmsg": network.on_send_to,
    "subprocess.Popen": on_popen,
    "os.system": lambda command: check_start("/bin/sh", ["-c", command], None, None),
    "os.exec": on_exec,
    "os.posix_spawn": on_exec,
    "os.kill": on_kill,
    "os.killpg": on_kill,
}


def audit(event, args):
    if (event not in HANDLERS and event not in FILE_EVENTS) or link.is_busy():
        return
    if event in HANDLERS:
        return HANDLERS[event](*args)
    for action, at, folder in FILE_EVENTS[event]:
        check_file(action, path_of(args[at], args[folder] if folder < len(args) else None))


def install():
    import agent_scenarios_postgres
    import agent_scenarios_sqlite

    hook_open()
    network.install()
    # What libpq sends is never seen, so a connection counts as a write.
    agent_scenarios_postgres.install(lambda address: network.check(_socket.SOCK_STREAM, address, isPostgres=True))
    HANDLERS["sqlite3.connect"] = agent_scenarios_sqlite.install(lambda file: check_file("write to", path_of(file), isSqlite=True))
    link.announce()
    if link.told["isApp"]:
        __import__("agent_scenarios_app").install()
        HANDLERS["sys.excepthook"] = lambda *_: link.report(kind="failed")
    elif link.told.get("clockShiftMs"):
        __import__("agent_scenarios_clock").shift(link.told["clockShiftMs"])
    sys.addaudithook(audit)
