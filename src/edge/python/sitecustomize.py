"""Python loads this before a watched child's own code. It hands over to any sitecustomize that it hides."""

import os
import sys


def _start():
    here = os.path.dirname(os.path.abspath(__file__))
    if "AGENT_SCENARIOS_LINK" in os.environ:
        import agent_scenarios_hooks

        agent_scenarios_hooks.install()

    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if os.path.abspath(path) != here])
    if spec:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


_start()
