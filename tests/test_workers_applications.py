"""Sound tests of real packages, whose threads, databases and compilers must not give findings."""

import pytest

DJANGO_MODELS = """
    from django.db import models

    class Item(models.Model):
        count = models.IntegerField()
"""


def assert_all_fuzzed(run, count, executions):
    assert (run.status, run.findings) == (0, []), run
    assert [t["executions"] >= executions for t in run.targets.values()] == [True] * count, run
    # Falling back to a search without coverage would also have given no finding.
    assert [remark for t in run.targets.values() for remark in t["remarks"]] == [], run


def plugins(*names):
    return {"PYTEST_PLUGINS": ",".join(["_hypothesis_pytestplugin", *names])}


def test_django_has_a_database_for_each_worker_and_rolls_back_what_is_drawn(project):
    pytest.importorskip("pytest_django")
    project.write("pytest.ini", "[pytest]\nDJANGO_SETTINGS_MODULE = site_settings\npythonpath = .")
    project.write("shop/__init__.py", "")
    project.write("shop/models.py", DJANGO_MODELS)
    project.write(
        "site_settings.py",
        """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "TEST": {"NAME": "t.db"}}}
        """,
    )
    project.write_test("""
        import pytest
        from hypothesis.extra.django import TestCase, from_model
        from shop.models import Item

        class ItemTest(TestCase):
            @given(from_model(Item))
            def test_only_row(self, item):
                assert Item.objects.count() == 1

        @pytest.mark.django_db
        @given(count=st.integers(0, 10**9))
        def test_saved(count):
            item = Item.objects.create(count=count)
            assert [each.count for each in Item.objects.all()] == [count]
            item.delete()
    """)
    assert_all_fuzzed(
        project.run("--jobs", 2, runs=200, env=plugins("pytest_django.plugin")), 2, 200
    )
    assert not list(project.root.glob("t.db*"))


@pytest.mark.slow
def test_schemathesis_and_polars_keep_the_threads_of_their_import(project):
    for name in ("schemathesis", "fastapi", "polars"):
        pytest.importorskip(name)
    project.write_test("""
        import polars, schemathesis
        from fastapi import FastAPI

        app = FastAPI()

        @app.get("/double")
        def double(number: int):
            return {"result": 2 * number}

        schema = schemathesis.openapi.from_asgi("/openapi.json", app)

        @schema.parametrize()
        def test_api(case):
            assert case.call().status_code < 500

        def totals(keys):
            return polars.DataFrame({"key": keys}).lazy().group_by("key").len().collect()

        totals([1, 2, 2])

        @given(st.lists(st.integers(0, 9), min_size=1))
        def test_totals(keys):
            assert totals(keys)["len"].sum() == len(keys)
    """)
    run = project.run(runs=30, env=plugins("schemathesis.pytest.plugin"))
    assert (run.status, run.findings) == (0, []), run
    assert [target["executions"] >= 30 for target in run.targets.values()] == [True, True]


@pytest.mark.slow
def test_code_leaves_for_numba_and_for_other_processes_as_plain_code(project):
    for name in ("numba", "joblib"):
        pytest.importorskip(name)
    project.write_test("""
        from joblib import Parallel, delayed
        from numba import njit

        @njit
        def compiled(count):
            return count + 1 if count else 1

        @given(st.integers(0, 10**6))
        def test_compiles_late(count):
            assert (compiled(count) if count == 777 else count + 1) == count + 1

        @given(st.integers(0, 10**6))
        def test_pickles(count):
            def scale(number):
                return number * 3 if number else 0

            if count == 777:
                assert Parallel(n_jobs=2)(delayed(scale)(n) for n in [count]) == [3 * count]
    """)
    assert_all_fuzzed(project.run(runs=300), 2, 300)


def test_a_fake_file_system_and_a_frozen_clock_belong_to_the_test(project):
    for name in ("pyfakefs", "freezegun"):
        pytest.importorskip(name)
    project.write_test("""
        import os, freezegun, pytest

        @pytest.fixture
        def frozen():
            with freezegun.freeze_time("2020-01-01"):
                yield

        @given(number=st.integers())
        def test_files(fs, frozen, number):
            with open("/note", "w") as file:
                file.write(str(number))
            assert sorted(os.listdir("/")) == ["note", "tmp"]
            assert number * 3 + 1 != 26_025_928
    """)
    run = project.run("-x", runs=5000, env=plugins("pyfakefs.pytest_plugin"))
    assert [found["arguments"] for found in run.findings] == [{"number": "8675309"}], run
    [found] = run.findings
    assert found["frames"][-1]["code"].startswith("assert number * 3")
    assert found["first_seen"]["seconds"] > 0
