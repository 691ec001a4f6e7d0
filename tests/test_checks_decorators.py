"""The decorators that drafted tests use."""

import contextlib
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge import checks
from fuzzbridge.checks.side_effects import SideEffect, guarded


def in_a_thread(function, *arguments):
    def run():
        with contextlib.suppress(SideEffect):
            function(*arguments)

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()


@pytest.mark.parametrize(
    "effect",
    [
        lambda file: open(file, "w"),  # noqa: SIM115
        lambda file: open(file, "r+b"),  # noqa: SIM115
        lambda file: os.open(file, os.O_TRUNC),
        lambda file: file.with_name("new").touch(),
        lambda file: file.replace(file.with_name("new")),
        Path.unlink,
        os.remove,
        lambda file: shutil.rmtree(file.parent),
        lambda file: sqlite3.connect(file.with_name("new")),
        lambda file: subprocess.run([sys.executable, "-c", f"open({str(file)!r}, 'w')"]),
        lambda file: os.system(f"rm {file}"),
        lambda file: in_a_thread(os.remove, file),
    ],
)
def test_an_effect_is_stopped_before_it_happens(tmp_path, effect):
    (file := tmp_path / "file").write_text("kept")
    with pytest.raises(SideEffect):
        guarded(effect, file)
    assert list(tmp_path.iterdir()) == [file] and guarded(file.read_text) == "kept"
    file.unlink()


def test_no_connection_is_made():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
        with pytest.raises(SideEffect):
            guarded(client.connect, server.getsockname())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_an_input_with_an_effect_is_rejected_even_if_the_code_hides_it(tmp_path):
    finished = []

    @settings(database=None)
    @given(st.booleans())
    @checks.no_side_effects
    def test(writes):
        with contextlib.suppress(BaseException):
            (tmp_path / "file").open("w" if writes else "r")
        assert not writes
        finished.append(writes)

    test()
    assert finished == [False] and not list(tmp_path.iterdir())


def endless():
    endless()


@pytest.mark.parametrize(
    ("call", "value", "error"),
    [
        (lambda text: {}[text], "listed", None),
        (lambda text: json.loads(text), "a raise statement of the package", None),
        (lambda text: json.loads(None), "TypeError too", None),
        (lambda text: int(text), "by accident", ValueError),
        (lambda text: int(text * 5000), "1", None),
        (lambda text: [][0], "unlisted", IndexError),
        (lambda text: open(text).close(), "no such file", None),
        (lambda data: open(b"folder/" + data + b".txt").close(), b"no such \xff", None),
        (lambda text: open("templates/page.html").close(), "unnamed", FileNotFoundError),
        (lambda text: checks.equal(text, 1), "a check", checks.CheckFailed),
        (lambda text: checks.round_trip(str, json.loads, text), "its own result", ValueError),
        (lambda text: checks.idempotent({"a": "b"}.__getitem__, text), "a", KeyError),
        (lambda text: endless(), "small", RecursionError),
        (lambda text: endless(), "(" * 100, None),
    ],
)
def test_only_a_refusal_passes(call, value, error):
    with pytest.raises(error) if error else contextlib.nullcontext():
        checks.may_raise(KeyError)(call)(value)
