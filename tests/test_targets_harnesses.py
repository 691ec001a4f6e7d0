"""Scripts that were written for atheris run unedited."""

import ast
import importlib.util
import shutil
import subprocess
import sysconfig
import zipfile
import zlib
from pathlib import Path

import pytest

RARE = b"no search finds this"
FILES = {
    "subject.py": """
        def parse(data):
            if data[:2] == b"ab":
                raise ValueError("ab")
    """,
    "helpers.py": """
        import sys
        from atheris import FuzzedDataProvider, Fuzz, Setup

        class Provider(FuzzedDataProvider):
            def rest(self): return self.ConsumeBytes(self.remaining_bytes())

        def start(function):
            Setup(sys.argv, function)
            Fuzz()
    """,
    "fuzz_main.py": """
        import atheris
        with atheris.instrument_imports(include=["subject"]):
            import subject

        @atheris.instrument_func
        def TestOneInput(data):
            fdp = atheris.FuzzedDataProvider(data)
            subject.parse(fdp.ConsumeBytes(atheris.ALL_REMAINING))

        def main():
            atheris.instrument_all()
            atheris.enabled_hooks.add("RegEx")
            atheris.Setup(sys.argv, TestOneInput, enable_python_coverage=True)
            atheris.Fuzz()
            raise SystemExit("unreachable")

        if __name__ == "__main__":
            main()
    """,
    "fuzz_helped.py": """
        import helpers, subject
        def TestOneInput(data): subject.parse(helpers.Provider(data).rest())
        helpers.start(TestOneInput)
    """,
    "fuzz_helped_too.py": """
        import atheris, helpers, subject
        def check(data): subject.parse(data)
        helpers.start(check)
    """,
    "fuzz_lazy.py": """
        import pickle, sys
        class Box: pass

        def test_one_input(data):
            import atheris
            with atheris.instrument_imports():
                import subject
            pickle.dumps(Box())
            subject.parse(atheris.FuzzedDataProvider(data).ConsumeBytes(9))

        if __name__ == "__main__":
            import atheris as engine
            engine.Setup(sys.argv, test_one_input)
            engine.Fuzz()
    """,
    "fuzz_mutator.py": """
        import sys, atheris, subject
        def mutate(data, max_size, seed): return atheris.Mutate(data, max_size)
        atheris.Setup(sys.argv, lambda data: subject.parse(data), custom_mutator=mutate)
        atheris.Fuzz()
    """,
    "fuzz_folder.py": """
        import functools, os, sys, tempfile, atheris, subject
        def check(folder, data):
            assert os.path.isdir(folder) and len(data) <= 4
            subject.parse(data)
        with tempfile.TemporaryDirectory(dir=".") as folder:
            atheris.Setup([*sys.argv, "-max_len=4"], functools.partial(check, folder))
            atheris.Fuzz()
    """,
    "fuzz_given.py": """
        import sys, atheris, subject
        from hypothesis import given, strategies as st
        @given(st.binary())
        @atheris.instrument_func
        def round_trip(data): subject.parse(data)
        atheris.Setup(sys.argv, atheris.instrument_func(round_trip.hypothesis.fuzz_one_input))
        atheris.Fuzz()
    """,
    "fuzz_given_test.py": """
        import sys, atheris, subject
        from hypothesis import given, strategies as st
        @given(st.binary())
        def test_parse(data): subject.parse(data)
        atheris.Setup(sys.argv, test_parse.hypothesis.fuzz_one_input)
        atheris.Fuzz()
    """,
}
HIDDEN = f"""
    import zlib
    def TestOneInput(data):
        assert zlib.adler32(data) ^ zlib.crc32(data) != {zlib.adler32(RARE) ^ zlib.crc32(RARE)}
"""
NATIVE = """
    #include <Python.h>

    static PyObject *depth(PyObject *module, PyObject *data) {
        const unsigned char *at = (unsigned char *)PyBytes_AsString(data);
        if (PyBytes_Size(data) < 3) return PyLong_FromLong(0);
        if (at[0] != 0x93) return PyLong_FromLong(0);
        if (at[1] != 0xc7) return PyLong_FromLong(0);
        if (at[2] != 0x1d) return PyLong_FromLong(0);
        abort();
    }
    static PyMethodDef methods[] = {{"depth", depth, METH_O}, {NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "maze", NULL, -1, methods};
    PyMODINIT_FUNC PyInit_maze(void) { return PyModule_Create(&definition); }
"""


def without_atheris(project):
    site = project.write("hide/sitecustomize.py", "import sys\nsys.modules['atheris'] = None")
    return {"PYTHONPATH": str(site.parent)}


def smallest(run):
    assert run.report, run
    return {
        target["id"]: [ast.literal_eval(f["arguments"]["data"]) for f in target["findings"]]
        for target in run.report["targets"]
    }


@pytest.mark.parametrize("hidden", [False, True], ids=["as installed", "without atheris"])
def test_every_form_of_harness_is_fuzzed_and_exported(project, hidden):
    for name, text in FILES.items():
        project.write(f"fuzz/{name}", text)
    project.write("fuzz/fuzz_windows.py", "").write_bytes(
        b"\xef\xbb\xbfimport subject\r\ndef TestOneInput(data):\r\n    subject.parse(data)\r\n"
    )
    env = without_atheris(project)
    run = project.run("fuzz", "-x", runs=20000, env=env if hidden else None)
    names = [
        "folder.py::TestOneInput",
        "given.py::round_trip",
        "given_test.py::test_parse",
        "helped.py::TestOneInput",
        "helped_too.py::check",
        "lazy.py::test_one_input",
        "main.py::TestOneInput",
        "mutator.py::TestOneInput",
        "windows.py::TestOneInput",
    ]
    assert smallest(run) == {f"fuzz/fuzz_{name}": [b"ab"] for name in names}, run
    findings = [found for target in run.report["targets"] for found in target["findings"]]
    assert {(found["type"], found["confirmed"]) for found in findings} == {("ValueError", True)}
    if not hidden:
        return

    files = [f["file"] for f in findings if "main" in f["file"] or "helped" in f["file"]]
    status, output = project.command("regress", *files, "--output", "test_found.py", env=env)
    assert status == 0, output

    assert "3 failed in" in project.pytest("test_found.py", env=env)[1]
    project.write("fuzz/subject.py", "def parse(data): pass")
    assert "3 passed in" in project.pytest("test_found.py", env=env)[1]


def test_dictionaries_and_seeds_beside_a_harness_are_used(project):
    for name in ("bare", "words", "folder", "archive"):
        project.write(f"harnesses/{name}.py", HIDDEN)
    project.write("harnesses/words.dict", f'# A comment\nrare="{RARE.decode()}"\n')
    project.write("harnesses/folder_seed_corpus/one", RARE.decode())
    with zipfile.ZipFile(project.root / "harnesses/archive_seed_corpus.zip", "w") as archive:
        archive.writestr("one", RARE)
    found = smallest(project.run("-x", "--no-shrink", runs=5000))
    assert found.pop("harnesses/bare.py::TestOneInput") == []
    assert list(found.values()) == [[RARE]] * 3


@pytest.mark.skipif(
    not (shutil.which("clang") and importlib.util.find_spec("atheris")),
    reason="needs clang and atheris",
)
@pytest.mark.slow
def test_a_native_extension_keeps_its_feedback(project):
    import atheris

    project.write("maze.c", NATIVE)
    project.write("harnesses/fuzz_maze.py", "import maze\ndef TestOneInput(data): maze.depth(data)")
    build = ["clang", "-shared", "-fPIC", "-fsanitize=fuzzer-no-link", "maze.c", "-o", "maze.so"]
    subprocess.run([*build, "-I", sysconfig.get_path("include")], cwd=project.root, check=True)
    preload = {"LD_PRELOAD": str(Path(atheris.path(), "ubsan_with_fuzzer.so"))}
    run = project.run("-x", runs=500_000, env=preload)
    assert smallest(run) == {"harnesses/fuzz_maze.py::TestOneInput": [b"\x93\xc7\x1d"]}, run
    assert (run.findings[0]["kind"], run.findings[0]["type"]) == ("crash", "SIGABRT")
    status, output = project.command("list")
    assert status == 2 and "LD_PRELOAD" in output, output
