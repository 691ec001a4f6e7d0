"""Whether atheris is there, and what a process needs in order to load native coverage."""

import ctypes
import functools
import glob
import importlib.util
import os
import sys


@functools.cache
def is_available() -> bool:
    return importlib.util.find_spec("atheris") is not None


def has_native_coverage() -> bool:
    """Extensions built with libFuzzer's coverage load only where libFuzzer is preloaded."""
    return sys.platform == "linux" and hasattr(ctypes.CDLL(None), "LLVMFuzzerRunDriver")


def completed_preload() -> dict[str, str]:
    """What a new process needs in its environment: libFuzzer looks for a mutator as it loads."""
    library, preload = _mutator_library(), os.environ.get("LD_PRELOAD", "")
    is_complete = library is None or preload.endswith(f":{library}")
    return {} if is_complete else {"LD_PRELOAD": f"{preload}:{library}"}


def hide_mutator() -> None:
    """Programs other than Python could not load it."""
    if library := _mutator_library():
        os.environ["LD_PRELOAD"] = os.environ["LD_PRELOAD"].removesuffix(f":{library}")


def _mutator_library() -> str | None:
    if not (os.environ.get("LD_PRELOAD") and has_native_coverage() and is_available()):
        return None
    spec = importlib.util.find_spec("atheris.custom_mutator")
    if spec is None or spec.origin is None:
        return None
    # The mutator needs Python's symbols at once, and a bundle would load them only later.
    bundle = getattr(sys, "_MEIPASS", None)
    pythons = glob.glob("libpython3.*.so*", root_dir=bundle) if bundle else []
    return ":".join([*(f"{bundle}/{name}" for name in pythons), spec.origin])
