"""Hooks a module as it is imported, so that a child pays only for those that it uses."""

import sys

_hooks = {}


class _Finder:
    def find_spec(self, name, path, _target=None):
        if name not in _hooks:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec:
            execute = spec.loader.exec_module

            def exec_module(module):
                execute(module)
                _hooks[name](module)

            spec.loader.exec_module = exec_module
        return spec


def after_import(name, hook):
    if name in sys.modules:
        return hook(sys.modules[name])
    if not _hooks:
        sys.meta_path.insert(0, _Finder())
    _hooks[name] = hook
