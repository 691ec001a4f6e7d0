"""The memory that a process owns."""

import psutil


def owned_memory(process: psutil.Process | None = None) -> int:
    """Pages of mapped files are the system's to drop. macOS does not count them apart."""
    info = (process or psutil.Process()).memory_info()
    return int(getattr(info, "private", info.rss - getattr(info, "shared", 0)))
