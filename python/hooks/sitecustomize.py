"""The warpmem command puts this folder first on PYTHONPATH, so each Python that it reaches starts here."""

import importlib.machinery
import importlib.util
import os
import sys

import _warpmem_hooks


def run_shadowed_module() -> None:
    """Python imports only the first module of this name, and the user or the distribution may have another."""
    here = os.path.realpath(os.path.dirname(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


# An environment that was copied from a run may outlive it.
if os.environ.get("WARPMEM_EMULATED") == "1":
    _warpmem_hooks.install()
run_shadowed_module()
