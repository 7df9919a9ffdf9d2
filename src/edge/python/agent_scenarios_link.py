"""A Python child's way to its run. See ../child/link.ts. Node decides on each effect, so the policy is written once."""

import _thread
import errno
import json
import os
import sys

VARIABLE = "AGENT_SCENARIOS_LINK"
_text = os.environ[VARIABLE]
told = json.loads(_text)
_JUDGE = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "python-judge.js")

_judge = None
_lock = _thread.RLock()
# The threads that are in this module, whose own files and program are no effects of the child's.
_busy = set()


def _forget():
    global _judge, _lock
    _judge, _lock = None, _thread.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def is_busy():
    return _thread.get_ident() in _busy


class own_work:
    def __enter__(self):
        self.was_busy = is_busy()
        _busy.add(_thread.get_ident())

    def __exit__(self, *_):
        if not self.was_busy:
            _busy.discard(_thread.get_ident())


def is_of_package(file):
    return "-packages" in file or file.startswith(("<", os.path.dirname(os.__file__), os.path.dirname(__file__)))


def _place():
    """The nearest line of the project's own code."""
    frame = sys._getframe()
    while frame and is_of_package(frame.f_code.co_filename):
        frame = frame.f_back
    return frame and f"{frame.f_code.co_filename}:{frame.f_lineno}"


def report(**entry):
    try:
        with own_work(), open(os.path.join(told["folder"], "reports.jsonl"), "a") as reports:
            reports.write(json.dumps({**entry, "pid": os.getpid()}) + "\n")
    except OSError as error:
        # As in ../child/link.ts.
        if error.errno not in (errno.ENOENT, errno.EROFS, errno.EACCES, errno.EPERM):
            raise


def announce():
    report(kind="watched", id=told["id"])


def ask(**question):
    """Raises for what must not happen."""
    global _judge
    with _lock, own_work():
        if _judge is None:
            from subprocess import DEVNULL, PIPE, Popen

            env = {**os.environ, VARIABLE: _text, "NODE_OPTIONS": ""}
            _judge = Popen([told["node"], _JUDGE], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
        _judge.stdin.write(json.dumps({**question, "place": _place()}).encode() + b"\n")
        _judge.stdin.flush()
        answer = json.loads(_judge.stdout.readline())
    if "refusal" in answer:
        raise PermissionError(errno.EACCES, answer["refusal"])
    return answer
