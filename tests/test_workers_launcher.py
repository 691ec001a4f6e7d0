"""A forked worker is as good as one that started from nothing."""

import os
import sys

import psutil
import pytest
from project import read_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others have no fork server")


def test_a_thread_that_pythons_start_has_made_is_there(project):
    project.write(
        "site/sitecustomize.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        POOL = ThreadPoolExecutor(1)
        POOL.submit(int).result()
        """,
    )
    project.write_test("""
        from sitecustomize import POOL

        @given(st.integers())
        def test_bug(n):
            assert POOL.submit(abs, n).result() != 77
    """)
    run = project.run("--timeout", "2s", env={"PYTHONPATH": str(project.root / "site")})
    assert [found["arguments"] for found in run.findings] == [{"n": "77"}], run


@pytest.mark.parametrize("is_wanted", [True, False])
def test_each_worker_loads_hypothesiss_plugins_itself(project, is_wanted):
    project.write("site/own-1.dist-info/METADATA", "Name: own\nVersion: 1\n")
    project.write("site/own-1.dist-info/entry_points.txt", "[hypothesis]\n_ = own\n")
    project.write("site/own.py", "import os\nPID = os.getpid()\n")
    project.write_test(f"""
        import os, sys

        @given(st.integers())
        def test_plugin(n):
            assert ("own" in sys.modules) == {is_wanted} != ("HYPOTHESIS_NO_PLUGINS" in os.environ)
            assert not {is_wanted} or sys.modules["own"].PID == os.getpid()
    """)
    more = {} if is_wanted else {"HYPOTHESIS_NO_PLUGINS": "1"}
    run = project.run(runs=10, env={"PYTHONPATH": str(project.root / "site"), **more})
    assert run.status == 0, run


def test_a_run_outlives_its_fork_server(project):
    project.write_test("""
        import os

        @given(st.integers())
        def test_bug(n):
            assert n != 77 or not os.path.exists("now")
    """)
    command = project.start("run", "--jobs", 1, "--seed", 1, "--time", "60s", "-x")
    read_until(command, " engine, ")
    children = psutil.Process(command.pid).children()
    [server] = [child for child in children if "fork_server" in " ".join(child.cmdline())]
    for process in (*server.children(), server):
        os.kill(process.pid, 9)
    project.write("now", "")
    output = command.communicate()[0]
    assert command.returncode == 1 and "test_bug(n=77)" in output and "1 finding" in output
