"""Random edits to a project with three bugs. After each, a run's statuses match a model."""

import random
from dataclasses import dataclass

import pytest

TRIGGERS = {"parse": 3, "total": 5, "render": 7}
# Two bugs raise through one helper, and the third is wrapped by a handler.
BODIES = {
    "parse": "    require({open}n != 3 or {mended}, {quote}bad{quote}{close})\n",
    "total": "    require({open}n != 5 or {mended}, {quote}bad{quote}{close})\n",
    "render": (
        "    try:\n"
        "        divmod({open}1, n - 7 + {mended} / 2{close})\n"
        "    except Exception as error:\n"
        "        raise ValueError({quote}bad{quote}) from error\n"
    ),
}
HELPER = "def require(holds, message):\n    if not holds:\n        raise ValueError(message)\n"


@dataclass
class Bug:
    role: str
    name: str
    module: str = "first"
    is_spread: bool = False
    comments: int = 0
    is_mended: bool = False
    is_saved: bool = False
    is_known: bool = False
    file: str = ""

    def source(self):
        layout = {"open": "", "close": "", "quote": "'"}
        if self.is_spread:
            layout = {"open": "\n            ", "close": ",\n    ", "quote": '"'}
        body = BODIES[self.role].format(mended=self.is_mended, **layout)
        return f"def {self.name}(n):\n" + "    # A remark.\n" * self.comments + body

    def status(self):
        if self.is_mended:
            return "fixed"
        return "known" if self.is_known else "failing" if self.is_saved else "new"


def write(project, bugs, test):
    project.write("checks.py", HELPER)
    for module in ("first", "second"):
        sources = [bug.source() for bug in bugs if bug.module == module]
        project.write(f"{module}.py", "\n".join(["from checks import require\n", *sources]))
    calls = "".join(f"    {bug.module}.{bug.name}(n)\n" for bug in bugs)
    project.write_test(f"import first, second\n@given(st.integers(0, 9))\ndef {test}(n):\n{calls}")


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_statuses_follow_the_model_through_random_edits(project, seed):
    chance, test = random.Random(seed), "test_all"
    bugs = [Bug(role, role) for role in TRIGGERS]
    edits = ["reformat", "comment", "move", "rename", "rename test", "fix", "unfix", "known"] * 2
    chance.shuffle(edits)
    for number, edit in enumerate(["nothing", *edits]):
        broken, mended = ([b for b in bugs if b.is_mended is state] for state in (False, True))
        bug = chance.choice({"fix": broken, "known": broken, "unfix": mended}.get(edit) or bugs)
        match edit:
            case "reformat":
                bug.is_spread = not bug.is_spread
            case "comment":
                bug.comments += 1
            case "move":
                bug.module = "second" if bug.module == "first" else "first"
                chance.shuffle(bugs)
            case "rename":
                bug.name = f"{bug.role}_{number}"
            case "rename test" if broken:
                test = f"test_all_{number}"
            case "fix" | "unfix":
                bug.is_mended = edit == "fix"
            case "known":
                assert project.command("known", bug.file, "--reason", "later")[0] == 0
                bug.is_known = True
        write(project, bugs, test)
        run = project.run(runs=100)
        seen = sorted((int(found["arguments"]["n"]), found["status"]) for found in run.findings)
        assert seen == sorted((TRIGGERS[b.role], b.status()) for b in bugs), (number, edit, run)
        assert run.status == any(b.status() in ("new", "failing") for b in bugs), run
        files = {int(found["arguments"]["n"]): found["file"] for found in run.findings}
        for each in bugs:
            each.is_saved, each.file = True, files[TRIGGERS[each.role]]
