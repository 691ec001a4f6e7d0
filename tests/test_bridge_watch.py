import copy
import dataclasses

from hypothesis import control, given, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    consumes,
    initialize,
    multiple,
    rule,
)
from hypothesis.strategies._internal import core
from watched import watch

from fuzzbridge.findings.values.text import argument_reprs, render_call
from fuzzbridge.findings.values.tree import trees_of, validate


class Account:
    def __init__(self, balance):
        self.cents = balance * 100


@dataclasses.dataclass
class Node:
    weight: int


DEFAULT = Account(1)


def last_call(test, **options):
    calls, error = watch(test, **options)
    assert error is None
    validate(trees_of(calls[-1]))
    return calls[-1]


def test_arguments_are_emitted_in_order_before_the_body_changes_them(capsys):
    @given(b=st.lists(st.integers()), a=st.text())
    def test(fixture, a, b):
        b.clear()
        note("cleared")
        raise KeyError

    calls, error = watch(test, choices=[True, 7, False, "x"], fixture=None)
    assert isinstance(error, KeyError)
    assert list(calls[0].arguments.items()) == [("a", "x"), ("b", [7])]
    assert (calls[0].notes, calls[-1].notes) == ([], ["cleared"])
    assert calls[-1].arguments == calls[0].arguments
    assert capsys.readouterr().out == ""


def test_objects_show_as_the_calls_that_made_them_unless_changed_since():
    @st.composite
    def overdrawn(draw):
        account = draw(st.builds(Account, st.just(2)))
        account.cents = -1
        return account

    @given(
        st.builds(Account, balance=st.just(3)),
        st.just(4).map(Account),
        overdrawn(),
        st.just(DEFAULT),
    )
    def test(a, b, c, d):
        pass

    assert argument_reprs(last_call(test)) == {
        "a": "Account(balance=3)",
        "b": "Account(4)",
        "c": "Account(cents=-1)",
        "d": "DEFAULT",
    }


def test_each_draw_is_emitted_at_once_and_keeps_identity():
    @st.composite
    def inner(draw):
        return draw(st.data()).draw(st.integers())

    @given(st.builds(Node, st.just(1)), st.data())
    def test(node, data):
        data.draw(inner(), label="size")
        data.draw(st.just(node))
        data.draw(st.sampled_from([Node(2), Node(3)]))

    calls, _ = watch(test, choices=[5, 1])
    assert [len(call.draws) for call in calls] == [0, 1, 2, 3, 3]
    call = calls[-1]
    assert call.draws[1].value == {"ref": call.arguments["node"]["id"]}
    assert call.draws[2].value["pick"] == 1
    assert render_call("test", call).splitlines() == [
        "test(node=Node(weight=1), data=data(...))",
        "Draw 1 (size): 5",
        "Draw 2: Node(weight=1)",
        "Draw 3: Node(weight=3)",
    ]


def test_generated_functions_randoms_and_iterators_are_recorded():
    seen = []

    @given(
        st.functions(like=lambda x: 0, returns=st.integers(), pure=True),
        st.functions(returns=st.integers()),
        st.randoms(use_true_random=False),
        st.iterables(st.just(1), min_size=2, max_size=2),
        st.randoms(use_true_random=True),
    )
    def test(pure, impure, rng, items, seeded):
        letters = list("abc")
        rng.shuffle(letters)
        seen.extend([[pure(1), pure(1)], [impure()], letters, copy.copy(rng).random(), list(items)])

    call = last_call(test)
    assert call.arguments["pure"] == {"function": "pure", "returns": seen[0][:1]}
    assert call.arguments["impure"]["returns"] == seen[1]
    positions = ["abc".index(letter) for letter in seen[2]]
    assert call.arguments["rng"] == {"random": [["shuffle", positions], ["random", seen[3]]]}
    assert (argument_reprs(call)["items"], seen[4]) == ("iter([1, 1])", [1, 1])
    assert call.arguments["seeded"]["call"] == "random:Random"


def test_a_machine_is_a_program_and_each_step_is_emitted_before_it_runs():
    @settings(stateful_step_count=5)
    class Machine(RuleBasedStateMachine):
        nodes, spare = Bundle("nodes"), Bundle("spare")

        @initialize(targets=(nodes, spare), weight=st.just(3))
        def start(self, weight):
            return multiple(Node(weight))

        @rule(node=consumes(spare), others=st.lists(nodes, min_size=1, max_size=1))
        def drop(self, others, node):
            raise KeyError

    calls, error = next(run for seed in range(20) if (run := watch(Machine, seed=seed))[1])
    assert isinstance(error, KeyError)
    assert calls[0].machine == "Machine"
    assert render_call("runTest", calls[-2]).splitlines() == [
        "state = Machine()",
        "(nodes_0,) = state.start(weight=3)",
        "state.drop(others=[nodes_0], node=nodes_0)",
    ]


def test_a_draw_whose_strategy_fails_leaves_a_trace():
    @given(st.data())
    def test(data):
        data.draw(st.integers().map(lambda n: n / 0))

    calls, _ = watch(test)
    assert argument_reprs(calls[-1])["draw 1"] == "<its strategy raised ZeroDivisionError>"


def test_patches_are_undone():
    owners = (
        control,
        control.BuildContext,
        core.DataObject,
        core.RandomSeeder,
        RuleBasedStateMachine,
    )
    before = [dict(vars(owner)) for owner in owners]

    @given(st.none())
    def test(x):
        raise KeyError

    assert isinstance(watch(test)[1], KeyError)
    assert [dict(vars(owner)) for owner in owners] == before
