"""Pipes that a spawned process inherits. Its standard streams belong to the tests."""

import os
import subprocess
import sys
from collections.abc import Sequence
from socket import socket
from typing import Any, TypeAlias

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection

    Connection: TypeAlias = "PipeConnection[Any, Any]"
    _open, _let_inherit = PipeConnection, os.set_handle_inheritable
else:
    from multiprocessing.connection import Connection as _Connection

    Connection: TypeAlias = "_Connection[Any, Any]"
    _open, _let_inherit = _Connection, os.set_inheritable


def spawn(
    function: str, ends: "Sequence[Connection | socket]", *arguments: str, **options: Any
) -> "subprocess.Popen[bytes]":
    """Run `module:function` apart from the terminal's Ctrl-C. Our copies of `ends` are closed."""
    handles = [end.fileno() for end in ends]
    if sys.platform == "win32":
        for handle in handles:
            _let_inherit(handle, True)
        options["startupinfo"] = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options.update(pass_fds=handles, start_new_session=True)
    options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | options
    try:
        return subprocess.Popen([*command_for(function), *arguments, *map(str, handles)], **options)
    finally:
        for end in ends:
            end.close()


def command_for(function: str) -> list[str]:
    module, _, name = function.partition(":")
    # With -c there is no main module for multiprocessing's children to import again.
    return [sys.executable, "-P", "-c", f"from {module} import {name}; {name}()"]


def inherited(word: str) -> Connection:
    _let_inherit(int(word), False)
    return _open(int(word))
