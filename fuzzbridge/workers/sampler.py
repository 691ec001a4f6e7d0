"""In a worker: tells where the main thread is stuck, and leaves its stack behind at death."""

import _thread
import faulthandler
import os
import signal
import sys
from io import FileIO
from pathlib import Path
from types import FrameType
from typing import NoReturn

from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.findings.stacks import Place
from fuzzbridge.workers.connections import Connection
from fuzzbridge.workers.monitor import CRASH_DUMP, SAMPLES, STARVED_DUMP, STARVED_SECONDS

_BEAT_SECONDS, _BURST_SECONDS = 0.03, 0.002

exit_at_once = os._exit


def leave_a_stack_at_death(scratch: Path) -> None:
    dump, pid = FileIO(scratch / CRASH_DUMP, "a"), os.getpid()

    def exit_with_stack(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(dump, all_threads=False)
        exit_at_once(status)

    os._exit = exit_with_stack
    faulthandler.enable(dump, all_threads=False)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Sampler:
    """Signals and timers belong to the test, so this is a thread, and one that `threading` does
    not list. While C code holds the GIL it starves, and faulthandler's own thread writes a dump."""

    def __init__(self, current: CurrentInput, connection: Connection, scratch: Path) -> None:
        self._current, self._connection = current, connection
        self._main, self._dump = _thread.get_ident(), FileIO(scratch / STARVED_DUMP, "a")
        self._arming, self._never = _thread.allocate_lock(), _thread.allocate_lock()
        self._never.acquire()

    def start(self) -> None:
        if sys.platform == "win32":
            _thread.start_new_thread(self._run, ())
            return
        # A forked child would wait for ever for faulthandler's thread, which it does not have.
        release = self._arming.release
        os.register_at_fork(before=self._disarm, after_in_parent=release, after_in_child=release)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        _thread.start_new_thread(self._run, ())
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _disarm(self) -> None:
        self._arming.acquire()
        faulthandler.cancel_dump_traceback_later()

    def _run(self) -> None:
        last, samples = None, 0
        while True:
            if not 0 < samples < SAMPLES:
                with self._arming:
                    faulthandler.dump_traceback_later(STARVED_SECONDS, True, self._dump)
                if self._dump.seek(0, os.SEEK_END):
                    self._dump.truncate(0)
            self._never.acquire(timeout=_BURST_SECONDS if 0 < samples < SAMPLES else _BEAT_SECONDS)
            stamp = self._current.stamp()
            samples = samples + 1 if stamp is not None and stamp == last else 0
            last = stamp
            if samples:
                stack = _stack(sys._current_frames().get(self._main))
                if stamp == self._current.stamp():
                    self._connection.send((stamp, stack))


def _stack(frame: FrameType | None) -> list[Place]:
    stack = []
    while frame is not None:
        stack.append(Place(frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_name))
        frame = frame.f_back
    return stack[::-1]
