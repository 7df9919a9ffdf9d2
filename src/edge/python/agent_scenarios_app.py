"""In a Python process of an app: tells the keeper of timers, and does as it says. See ../app/control.ts."""

import _socket
import _thread
import itertools
import json
import os
import re
import sys
import time
from contextlib import suppress
from functools import partial

import agent_scenarios_clock as clock
import agent_scenarios_link as link
from agent_scenarios_imports import after_import

MAX_ENDED = 1000
# These only pass a wait on.
PLUMBING = re.compile(r"[\\/](asyncio|anyio)[\\/]|[\\/](threading|queue)\.py$|agent_scenarios_app\.py$")
# A server's own heartbeat, and time limits, which running early would turn into errors.
NOT_THE_APPS = re.compile(r"[\\/](uvicorn|hypercorn|gunicorn|daphne|watchfiles|werkzeug)[\\/]|autoreload\.py$|subprocess\.py$")

timers = {}
numbers = itertools.count(1)
# The seconds that early timers have skipped.
skipped = 0
# Taken now, since gevent replaces them.
start_thread, new_lock, real_sleep, now = _thread.start_new_thread, _thread.allocate_lock, time.sleep, time.monotonic


def site_of(frame, seconds, is_sleep=False):
    """The lines that a wait comes from, or None if it is not to be cut short. A package's other waits are time limits."""
    while frame and PLUMBING.search(frame.f_code.co_filename):
        is_sleep, frame = is_sleep or frame.f_code.co_name == "sleep", frame.f_back
    if not frame or NOT_THE_APPS.search(frame.f_code.co_filename) or not 0 < seconds < _thread.TIMEOUT_MAX:
        return None
    if link.is_of_package(frame.f_code.co_filename) and not is_sleep:
        return None
    callers = [each for each in (frame, frame.f_back) if each and not PLUMBING.search(each.f_code.co_filename)]
    return " < ".join(f"{each.f_code.co_filename}:{each.f_lineno}" for each in callers)


def note(seconds, site, fire, is_pending):
    number = next(numbers)
    if number % MAX_ENDED == 0:
        listed()
    timer = {"seconds": seconds, "due": now() + seconds, "site": site, "fire": fire, "isPending": is_pending}
    timers[f"{os.getpid()}.{number}"] = timer


def listed():
    entries = []
    for key, timer in list(timers.items()):
        is_pending = timer["isPending"]()
        if not is_pending:
            timers.pop(key, None)
        times = {"delayMs": timer["seconds"] * 1000, "dueInMs": (timer["due"] - now()) * 1000}
        entries.append({"id": key, **times, "repeats": False, "isPending": is_pending, "site": timer["site"]})
    return entries


def pause(lock, seconds, site):
    """Waits for a lock that is taken, until its time is up or the keeper cuts that short."""
    is_waiting = True

    def fire():
        # Another thread may just have released it.
        with suppress(RuntimeError):
            lock.release()

    note(seconds, site, fire, lambda: is_waiting)
    try:
        lock.acquire(True, seconds)
    finally:
        is_waiting = False


def sleep(seconds):
    site = site_of(sys._getframe(1), seconds, is_sleep=True)
    if not site:
        return real_sleep(seconds)
    lock = new_lock()
    lock.acquire()
    pause(lock, seconds, site)


def hook_asyncio(module):
    own = module.BaseEventLoop.call_at

    def call_at(loop, when, callback, *args, **options):
        seconds = round(when - loop.time(), 3)
        site, has_run = site_of(sys._getframe(1), seconds), False
        if not site:
            return own(loop, when, callback, *args, **options)

        def run(*given):
            nonlocal has_run
            has_run = True
            callback(*given)

        def is_pending():
            return not has_run and not handle.cancelled() and loop.is_running()

        def run_now():
            if is_pending():
                handle._run()
                handle.cancel()

        handle = own(loop, when, run, *args, **options)
        note(seconds, site, partial(loop.call_soon_threadsafe, run_now), is_pending)
        return handle

    module.BaseEventLoop.call_at = call_at


def skipping(own):
    """A queue or a scheduler waits again unless its clock says that the time is up. A server's own time limits keep the true one."""
    file = skipped and sys._getframe(1).f_code.co_filename
    return own() + (skipped if file and "asyncio" not in file and not NOT_THE_APPS.search(file) else 0)


def hook_threading(module):
    """Timer, Event, Queue and the like all wait on a Condition."""
    own = module.Condition.wait

    def start(thread):
        thread.finished._cond.site = site_of(sys._getframe(1), thread.interval, is_sleep=True)
        module.Thread.start(thread)

    def wait(condition, timeout=None):
        site = timeout and condition._is_owned() and (getattr(condition, "site", None) or site_of(sys._getframe(1), timeout))
        if not site:
            return own(condition, timeout)
        waiter = module._allocate_lock()
        waiter.acquire()
        condition._waiters.append(waiter)
        state = condition._release_save()
        try:
            pause(waiter, timeout, site)
        finally:
            condition._acquire_restore(state)
            is_notified = waiter not in condition._waiters
            if not is_notified:
                condition._waiters.remove(waiter)
        return is_notified

    module.Timer.start, module.Condition.wait, module._time = start, wait, time.monotonic


def follow(sock):
    global skipped
    try:
        pending = b""
        while chunk := sock.recv(65536):
            *lines, pending = (pending + chunk).split(b"\n")
            for order in map(json.loads, lines):
                timer = timers.get(order.get("id"), {})
                if order["do"] == "list":
                    sock.sendall(json.dumps(listed()).encode() + b"\n")
                elif order["do"] == "shift clock":
                    clock.shift(order["ms"])
                    skipped = order["skippedMs"] / 1000
                elif "fire" in timer and timer["isPending"]():
                    timer.pop("fire")()
    finally:
        # A process that has left its group would otherwise outlive the keeper.
        os._exit(1)


def connect():
    timers.clear()
    with link.own_work():
        sock = _socket.socket(_socket.AF_UNIX)
        sock.connect(os.path.join(link.told["folder"], "control"))
    start_thread(follow, (sock,))


def install():
    time.sleep, time.monotonic, time.perf_counter = partial(sleep), partial(skipping, now), partial(skipping, time.perf_counter)
    after_import("asyncio.base_events", hook_asyncio)
    after_import("threading", hook_threading)
    connect()
    os.register_at_fork(after_in_child=lambda: (link.announce(), connect()))
