"""The scenes and the scoring of the language, HuRIC and honesty evaluations."""

import itertools

import numpy as np
import pytest

from vg3d_core.evaluation.commands import commands_of
from vg3d_core.evaluation.held_out.wordings import WORDINGS
from vg3d_core.evaluation.honesty import evaluate_honesty
from vg3d_core.evaluation.language import cases_of, evaluate_language


@pytest.mark.parametrize("kind", WORDINGS)
def test_cases_are_seeded_and_their_things_do_not_collide(kind):
    for case, again in zip(cases_of(kind, "test", 40), cases_of(kind, "test", 40), strict=True):
        assert (case.sentence, case.targets) == (again.sentence, again.targets)
        assert not set("{}~") & set(case.sentence)
        for first, second in itertools.combinations([obj.box for obj in case.scene.objects], 2):
            assert (np.abs(first.center - second.center) > (first.size + second.size) / 2 - 0.02).any(), case.sentence


def test_dev_and_test_share_no_wording():
    rows = [row for rows in WORDINGS.values() for row in rows]
    assert not {dev for _, dev, _ in rows} & {test for *_, test in rows}


def test_the_language_table_has_a_row_for_each_kind(grounder):
    rows = evaluate_language(grounder, "dev", 2).rows
    assert list(rows) == ["overall", *WORDINGS]
    assert rows["overall"]["Sentences"] == 2 * len(WORDINGS)
    assert rows["overall"]["Accuracy"] > 60


def test_huric_commands_get_their_things(shared_data):
    commands = {command.text: (command, scene) for command, scene in commands_of(shared_data, "dev")}
    command, scene = commands["take my trousers on the bed and put them in the washing machine"]
    assert (command.thing, command.place) == ("trousers", "washing machine")
    assert {"trousers", "bed", "washing machine"} < {obj.label for obj in scene.objects}
    assert commands["bring me my coat"][0].place is None
    assert commands["go to the dining table"][0].only_moves


def test_honesty_in_real_rooms(grounder, shared_data):
    absent, no_anchor, chairs, _ = evaluate_honesty(grounder, shared_data, "dev", 15).rows.values()
    assert absent["found"] < 20
    assert no_anchor["found"] < 30
    assert chairs["ambiguous"] > 90
