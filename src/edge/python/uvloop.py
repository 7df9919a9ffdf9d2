"""Stands in for uvloop in a watched child. The real one opens sockets and starts programs where no hook sees it."""

import asyncio

__version__ = "0.21.0"

Loop = asyncio.SelectorEventLoop


def new_event_loop():
    return Loop()


def run(main, *, loop_factory=None, debug=None, **options):
    return asyncio.run(main, debug=debug, **options)


def install():
    pass


def __getattr__(name):
    # On demand, since Python 3.14 warns of event loop policies.
    if name == "EventLoopPolicy":
        return asyncio.DefaultEventLoopPolicy
    raise AttributeError(name)
