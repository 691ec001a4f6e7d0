"""One bug is one finding, two are two, and their files are safe to commit."""

from project import Project


def test_shared_lines_split_by_caller_and_generated_code_does_not(project):
    project.write(
        "shop.py",
        """
        import json

        def price(n): return json.loads("{" if n == 2 else "1")
        def stock(n): return json.loads("{" if n == 3 else "1")

        def handle(n):
            try:
                return {4: lambda: {}["key"], 5: lambda: 1 / 0}.get(n, int)()
            except Exception as error:
                raise RuntimeError("failed") from error

        def evaluate(n):
            exec(compile("\\n" * n + f"{n} / ({n} < 6)", f"<rule {n}>", "exec"))
        """,
    )
    project.write_test("""
        import shop

        @given(st.integers(0, 30))
        def test_all(n): shop.price(n), shop.stock(n), shop.handle(n), shop.evaluate(n)
    """)
    run = project.run()
    assert sorted(found["arguments"]["n"] for found in run.findings) == list("23456"), run
    causes = {found["cause"]["type"] for found in run.findings if found["type"] == "RuntimeError"}
    assert causes == {"KeyError", "ZeroDivisionError"}


def test_the_ways_in_which_the_standard_library_refuses_one_call_are_one_bug(project):
    project.write("shop.py", "import re\ndef search(word):\n    return re.search(word, '')\n")
    project.write_test("""
        import re, shop

        patterns = st.sampled_from(["(", "[", "*", "a"])

        @given(patterns)
        def test_shop(word): shop.search(word)

        @given(patterns)
        def test_re(word): re.compile(word)
    """)
    run = project.run()
    [found] = run.targets["test_shop"]["findings"]
    assert found["location"] == "shop.py:3" and len(run.targets["test_re"]["findings"]) == 3, run


def test_a_known_hang_hides_no_other(project):
    template = """
        def spin(n):
            while n == 3: pass
        def wait(n):
            while n == 5 and {}: pass

        @given(st.integers(0, 9))
        def test_it(n): spin(n), wait(n)
    """
    project.write_test(template.format(False))
    (found,) = project.run("--timeout", "0.5", "-x").findings
    project.command("known", found["file"], "--reason", "later")
    project.write_test(template.format(True))
    run = project.run("--timeout", "0.5", "-x")
    assert {f["arguments"]["n"]: f["status"] for f in run.findings} == {"3": "known", "5": "new"}


def test_files_and_reports_hold_no_secret_or_home_and_do_not_depend_on_the_checkout(tmp_path):
    contents = []
    for seed, secret in [(1, "hunter2-0123456789"), (2, "another/secret value")]:
        home = tmp_path / f"home{seed}"
        home.mkdir()
        project = Project(home / "checkout")
        project.write_test("""
            import os

            @given(st.integers())
            def test_it(n):
                if n > 100:
                    raise OSError(os.environ["SHOP_TOKEN"], os.path.expanduser("~/.shop"), __file__)
        """)
        reports = ["--junit", "r.xml", "--sarif", "r.sarif", "--html", "r.html"]
        variables = {"SHOP_TOKEN": secret, "HOME": str(home)}
        run = project.run("-x", "--seed", seed, *reports, env=variables)
        file = project.root / run.findings[0]["file"]
        written = [file, project.root / "result.json", *project.root.glob("r.*")]
        for text in (run.output, *(path.read_text() for path in written)):
            assert secret not in text and str(home) not in text
        contents.append((file.name, file.read_bytes()))
    assert contents[0] == contents[1] and b"<$SHOP_TOKEN>" in contents[0][1]


def test_a_finding_that_cannot_be_read_fails_the_run_and_is_named(project):
    project.write_test("@given(st.integers(0, 9))\ndef test_it(n): assert n != 7")
    file = project.root / project.run().findings[0]["file"]
    file.write_text(f"<<<<<<< ours\n{file.read_text()}=======\n>>>>>>> theirs\n")
    project.write_test("@given(st.integers(0, 9))\ndef test_it(n): pass")
    run = project.run()
    assert run.status == 2 and file.name in run.output and "conflict" in run.output, run


def test_a_test_that_splits_in_two_fails_the_run_until_its_findings_are_moved(project):
    test = "@given(st.integers(0, 9))\ndef {}(n): check(n)\n"
    helper = "def check(n):\n    assert n != 7 or {}\n"
    project.write_test(helper.format(False) + test.format("test_old"))
    project.run()
    project.write_test(helper.format(True) + test.format("test_one") + test.format("test_two"))
    run = project.run()
    assert run.status == 2 and "corpus move" in run.targets["test_old"]["reason"], run
    project.command("corpus", "move", "test_it.py::test_old", "test_it.py::test_one")
    run = project.run()
    assert (run.status, [found["status"] for found in run.findings]) == (0, ["fixed"]), run
