"""Shifts the clock for a timer that is run early, or for a run that is played again in order to learn which of its texts follow the clock."""

import time

_shift = None


def shift(ms):
    """Nothing is replaced until a shift is first wanted."""
    global _shift
    if _shift is None and ms:
        _shift = 0
        _hook_time()
        _hook_datetime()
    if _shift is not None:
        _shift = ms / 1000


def _hook_time():
    from functools import partial

    def shifting(own, unit):
        return own() + int(_shift * unit) if unit > 1 else own() + _shift

    def of_now(own, moment=None):
        return own(time.time() if moment is None else moment)

    # Not plain functions, which would become methods of a class that keeps one, as logging's Formatter does.
    time.time, time.time_ns = partial(shifting, time.time, 1), partial(shifting, time.time_ns, 10**9)
    time.localtime, time.gmtime, time.ctime = (partial(of_now, own) for own in (time.localtime, time.gmtime, time.ctime))
    time.strftime = partial(lambda own, form, moment=None: own(form, moment or time.localtime()), time.strftime)


def _hook_datetime():
    """The classes themselves are changed, since a subclass in their place would break libraries that go by the type."""
    import ctypes
    import gc
    from datetime import date, datetime, timezone

    def replace(cls, name, method):
        gc.get_referents(cls.__dict__)[0][name] = classmethod(method)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))

    replace(date, "today", lambda cls: cls.fromtimestamp(time.time()))
    replace(datetime, "now", lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    replace(datetime, "utcnow", lambda cls: cls.fromtimestamp(time.time(), timezone.utc).replace(tzinfo=None))
