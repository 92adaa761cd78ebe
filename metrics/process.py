"""Interpreter settings that shorten a command. A library call must never change them."""

import atexit
import gc
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

# Imports allocate about 200,000 containers and no garbage. The default threshold is 2,000.
_GC_THRESHOLD = 100_000
_INITIAL_GC_THRESHOLDS = gc.get_threshold()
# SciPy reads every attribute of NumPy, which imports these two and, if it is installed, pytest.
_UNUSED_MODULES = ("numpy.testing", "numpy.f2py")


def reduce_garbage_collection() -> None:
    """Collect less often, and not at exit, when the operating system frees the memory anyway."""
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)


def restore_garbage_collection() -> None:
    """Collect at the initial rate again, as a long-running process must to release its data."""
    gc.set_threshold(*_INITIAL_GC_THRESHOLDS)


def defer_unused_modules() -> None:
    """Import NumPy, and make each of `_UNUSED_MODULES` execute on its first attribute access."""
    for name in _UNUSED_MODULES:
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            package, _, attribute = name.rpartition(".")
            setattr(sys.modules[package], attribute, module)
