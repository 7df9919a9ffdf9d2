"""In a Python process of an app: tells the keeper of timers, and does as it says. See ../app/control.ts."""

import _socket
import _thread
import itertools
import json
import os
import re
import sys
import time
from functools import partial

import agent_scenarios_clock as clock
import agent_scenarios_link as link
from agent_scenarios_imports import after_import

SOON_SECONDS = 10
MAX_ENDED = 1000
# These only pass a wait on.
PLUMBING = re.compile(r"[\\/](asyncio|anyio)[\\/]|[\\/]threading\.py$")
# A server's own heartbeat, and time limits, which running early would turn into errors.
NOT_THE_APPS = re.compile(r"[\\/](uvicorn|hypercorn|gunicorn|daphne|watchfiles|werkzeug)[\\/]|autoreload\.py$|subprocess\.py$")

timers = {}
numbers = itertools.count(1)
# Taken now, since gevent replaces them.
start_thread, new_lock, real_sleep = _thread.start_new_thread, _thread.allocate_lock, time.sleep


def note(seconds, frame):
    """Gives the entry of a new timer, or None if it is not the app's. Its caller adds how to fire it."""
    while frame and PLUMBING.search(frame.f_code.co_filename):
        frame = frame.f_back
    if not frame or NOT_THE_APPS.search(frame.f_code.co_filename):
        return None
    if seconds > SOON_SECONDS and link.is_of_package(frame.f_code.co_filename):
        return None
    callers = [each for each in (frame, frame.f_back) if each and not PLUMBING.search(each.f_code.co_filename)]
    site = " < ".join(f"{each.f_code.co_filename}:{each.f_lineno}" for each in callers)
    number = next(numbers)
    if number % MAX_ENDED == 0:
        listed()
    timer = {"seconds": seconds, "due": time.monotonic() + seconds, "site": site, "isPending": lambda: True}
    timers[f"{os.getpid()}.{number}"] = timer
    return timer


def listed():
    entries = []
    for key, timer in list(timers.items()):
        is_pending = timer["isPending"]()
        if not is_pending:
            timers.pop(key, None)
        times = {"delayMs": timer["seconds"] * 1000, "dueInMs": (timer["due"] - time.monotonic()) * 1000}
        entries.append({"id": key, **times, "repeats": False, "isPending": is_pending, "site": timer["site"]})
    return entries


def sleep(seconds):
    timer = 0 < seconds < _thread.TIMEOUT_MAX and note(seconds, sys._getframe(1))
    if not timer:
        return real_sleep(seconds)
    lock = new_lock()
    lock.acquire()
    timer["fire"] = lock.release
    try:
        lock.acquire(timeout=seconds)
    finally:
        timer["isPending"] = lambda: False


def hook_asyncio(module):
    own = module.BaseEventLoop.call_later

    def call_later(loop, delay, callback, *args, **options):
        frame = sys._getframe(1)
        is_wait = frame.f_code.co_name == "sleep" or not link.is_of_package(frame.f_code.co_filename)
        timer = is_wait and delay < _thread.TIMEOUT_MAX and note(delay, frame)
        if not timer:
            return own(loop, delay, callback, *args, **options)

        def run(*given):
            timer["isPending"] = lambda: False
            callback(*given)

        def run_now():
            if timer["isPending"]():
                handle._run()
                handle.cancel()

        handle = own(loop, delay, run, *args, **options)
        timer.update(isPending=lambda: not handle.cancelled() and loop.is_running(), fire=partial(loop.call_soon_threadsafe, run_now))
        return handle

    module.BaseEventLoop.call_later = call_later


def hook_threading(module):
    def start(thread):
        timer = note(thread.interval, sys._getframe(1))

        def fire():
            thread.cancel()
            module.Thread(target=thread.function, args=thread.args, kwargs=thread.kwargs).start()

        if timer:
            timer.update(isPending=lambda: not thread.finished.is_set() and time.monotonic() < timer["due"], fire=fire)
        module.Thread.start(thread)

    module.Timer.start = start


def follow(sock):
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
    time.sleep = partial(sleep)
    after_import("asyncio.base_events", hook_asyncio)
    after_import("threading", hook_threading)
    connect()
    os.register_at_fork(after_in_child=lambda: (link.announce(), connect()))
