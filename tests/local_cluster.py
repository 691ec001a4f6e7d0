"""A real Dask cluster whose every part listens on 127.0.0.1 alone.

Run as a script, this file is the scheduler, or with the scheduler's address, a worker.
"""

import asyncio
import subprocess
import sys

from project import environment

LOOPBACK = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}


class LocalCluster:
    def __init__(self, scratch):
        self._scratch, self._processes = scratch, []
        self.scheduler, self.address = self._start(scratch)

    def add_worker(self, checkout):
        return self._start(checkout, self.address)[0]

    def close(self):
        for process in self._processes:
            process.kill()
            process.communicate()

    def _start(self, folder, *arguments):
        variables = {"DASK_TEMPORARY_DIRECTORY": str(self._scratch), "ON_CLUSTER": "1"}
        process = subprocess.Popen(
            [sys.executable, __file__, *arguments],
            cwd=folder,
            env=environment(variables),
            stdout=subprocess.PIPE,
            text=True,
        )
        self._processes.append(process)
        address = process.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        return process, address


def refuse_other_hosts(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        assert arguments[1][0] == "127.0.0.1", arguments


async def serve(*scheduler):
    from distributed import Scheduler, Worker

    node = Worker(*scheduler, nthreads=1, **LOOPBACK) if scheduler else Scheduler(**LOOPBACK)
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(refuse_other_hosts)
    asyncio.run(serve(*sys.argv[1:]))
