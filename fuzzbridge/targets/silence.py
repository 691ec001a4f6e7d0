"""Keeps what pytest and the code under test print off the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def silenced() -> Iterator[TextIO]:
    """Points the standard streams at the null device, and yields the real standard output."""
    streams, folder = (sys.stdout, sys.stderr), os.getcwd()
    for stream in streams:
        stream.flush()
    null = os.open(os.devnull, os.O_RDWR)
    saved = [os.dup(descriptor) for descriptor in range(3)]
    try:
        for descriptor in range(3):
            os.dup2(null, descriptor)
        with open(saved[1], "w", encoding=sys.stdout.encoding, closefd=False) as real:
            yield real
    finally:
        sys.stdout, sys.stderr = streams
        for stream in streams:
            stream.flush()
        for descriptor, copy in enumerate(saved):
            os.dup2(copy, descriptor)
            os.close(copy)
        os.close(null)
        os.chdir(folder)
