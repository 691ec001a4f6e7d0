"""`run --cluster` on a real Dask cluster, whose workers have a checkout of their own."""

import contextlib
import json
import shutil
import signal
import socket
import time

import psutil
import pytest
from local_cluster import LocalCluster
from project import read_until

distributed = pytest.importorskip("distributed")

TESTS = """
    import os, pathlib

    def note_process():
        if "ON_CLUSTER" in os.environ and not os.path.exists(f"{os.getpid()}.pid"):
            pathlib.Path(f"{os.getpid()}.pid").touch()

    @given(st.text(), st.integers())
    def test_deep(text, number):
        note_process()
        if text.startswith("key"):
            assert number != 73519

    @given(st.integers())
    def test_exit(number):
        if number == 4242:
            os._exit(7)
"""


@pytest.fixture
def cluster(tmp_path):
    cluster = LocalCluster(tmp_path)
    yield cluster
    cluster.close()


def checkout_of(project, name):
    return shutil.copytree(project.root, project.root.parent / name)


def is_searching(checkout):
    """An orphan that has been killed stays a zombie until init gets round to it."""
    for file in checkout.glob("*.pid"):
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(int(file.stem)).status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def wait_for_search(process, checkout, *, to_end=False):
    end = time.monotonic() + 60
    while is_searching(checkout) == to_end:
        assert process.poll() is None and time.monotonic() < end
        time.sleep(0.05)


def test_inputs_and_findings_travel_and_another_commit_is_refused(project, cluster):
    project.write_test(TESTS)
    other = project.write_test("@given(st.text())\ndef test_other(text): pass", "test_other.py")
    remote = checkout_of(project, "remote")
    other.write_text(other.read_text() + "  # edited here only\n")
    cluster.add_worker(remote)
    project.command("corpus", "add", "test_it.py::test_exit", "--value", "number=4242")

    run = project.run("--cluster", cluster.address, "-x", runs=20000)

    assert run.status == 1, run
    (deep,), (death,) = run.targets["test_deep"]["findings"], run.targets["test_exit"]["findings"]
    assert deep["arguments"] == {"text": "'key'", "number": "73519"}
    assert deep["confirmed"] and deep["location"].startswith("test_it.py:")
    assert (project.root / deep["file"]).is_file() and run.targets["test_deep"]["corpus"] > 1
    assert (death["kind"], death["arguments"]) == ("crash", {"number": "4242"})
    assert list(remote.glob("*.pid")) and not (remote / "corpus").exists()
    assert not list(project.root.glob("*.pid"))
    assert "differs from the file here" in run.targets["test_other"]["reason"]


def test_a_killed_worker_loses_no_finding_and_a_new_worker_takes_over(project, cluster):
    project.write_test(TESTS)
    first, second = checkout_of(project, "first"), checkout_of(project, "second")
    doomed = cluster.add_worker(first)
    process = project.start(
        *("run", "test_it.py::test_deep", "--cluster", cluster.address),
        *("--time", "10m", "--seed", 1, "--json", "result.json"),
    )
    read_until(process, "Found in")
    cluster.add_worker(second)
    wait_for_search(process, first)
    doomed.kill()
    wait_for_search(process, first, to_end=True)
    wait_for_search(process, second)
    process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=60)[0]

    report = json.loads((project.root / "result.json").read_text())
    (target,) = report["targets"]
    assert process.returncode == 130 and not report["error"], output
    assert target["findings"][0]["arguments"] == {"text": "'key'", "number": "73519"}
    assert (project.root / target["findings"][0]["file"]).is_file()
    assert "the Dask worker went away" in output


def test_a_task_that_dask_runs_again_gives_its_thread_back(cluster, tmp_path):
    from fuzzbridge.workers.cluster import task

    cluster.add_worker(tmp_path)
    with distributed.Client(cluster.address, set_as_default=False) as client:
        events = distributed.Queue("events", client)
        client.submit(task.fuzzbridge_worker, "spent", events.name).result(timeout=60)
        assert events.qsize() == 0


def test_an_unreachable_cluster_and_a_missing_extra_are_named(project):
    project.write_test(TESTS)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        unreachable = project.run("--cluster", address)
        hiding = project.write(
            "hiding/sitecustomize.py", "import sys\nsys.modules['distributed'] = None"
        )
        without = project.run("--cluster", address, env={"PYTHONPATH": str(hiding.parent)})
    assert unreachable.status == without.status == 2
    assert f"cannot reach the Dask scheduler at {address}" in unreachable.output
    assert "its extra `cluster`" in without.output
