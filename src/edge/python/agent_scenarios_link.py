"""A Python child's way to its run. See ../child/link.ts. Node decides on each effect, so the policy is written once."""

import _thread
import errno
import json
import os

VARIABLE = "AGENT_SCENARIOS_LINK"
_text = os.environ[VARIABLE]
_link = json.loads(_text)
_JUDGE = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "python-judge.js")

_judge = None
_lock = _thread.RLock()
# The threads that are in this module, whose own files and program are no effects of the child's.
busy = set()


def _forget():
    global _judge, _lock
    _judge, _lock = None, _thread.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def report(**entry):
    busy.add(_thread.get_ident())
    try:
        with open(os.path.join(_link["folder"], "reports.jsonl"), "a") as reports:
            reports.write(json.dumps({**entry, "pid": os.getpid()}) + "\n")
    except FileNotFoundError:
        pass  # The test file has ended, and has taken the folder with it.
    finally:
        busy.discard(_thread.get_ident())


def announce():
    report(kind="watched", id=_link["id"])


def ask(**question):
    """Raises for what must not happen."""
    global _judge
    with _lock:
        busy.add(_thread.get_ident())
        try:
            if _judge is None:
                from subprocess import DEVNULL, PIPE, Popen

                env = {**os.environ, VARIABLE: _text, "NODE_OPTIONS": ""}
                _judge = Popen([_link["node"], _JUDGE], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
            _judge.stdin.write(json.dumps(question).encode() + b"\n")
            _judge.stdin.flush()
            answer = json.loads(_judge.stdout.readline())
        finally:
            busy.discard(_thread.get_ident())
    if "refusal" in answer:
        raise PermissionError(errno.EACCES, answer["refusal"])
    return answer
