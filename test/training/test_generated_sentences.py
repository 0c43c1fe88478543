import numpy as np
import pytest

from vg3d_core.synthetic.relations import Relations
from vg3d_core.synthetic.sentences import SentenceGenerator

LABELS = ["laptop", "mug", "mug"]
CENTERS = np.array([(0, 0, 0.1), (-0.3, 0, 0.05), (0.5, 0.05, 0.08)])
SIZES = np.array([(0.3, 0.25, 0.2), (0.1, 0.1, 0.1), (0.1, 0.1, 0.16)])


def relations(viewpoint):
    return Relations(CENTERS, SIZES, np.zeros((3, 3)), np.array(viewpoint))


@pytest.mark.parametrize(
    ("viewpoint", "relation", "fits"),
    [
        ((0, -1, 1), "left_of", [True, False]),
        ((0, 1, 1), "left_of", [False, True]),
        ((2, 0, 1), "behind", [True, False]),
        ((2, 0, 1), "closest", [True, False]),
        ((2, 0, 1), "on", [False, False]),
    ],
)
def test_relations_to_an_anchor(viewpoint, relation, fits):
    assert relations(viewpoint).to_anchor(np.array([1, 2]), 0)[relation][0].tolist() == fits


def test_sentences_agree_with_their_answers():
    generator = SentenceGenerator(LABELS, relations((0, -1, 1)), np.random.default_rng(0))
    requests = [generator.request(["banana"]) for _ in range(1500)]
    plain = [request for request in requests if request and not request.destinations]
    for word, targets in {"banana": [], "leftmost mug": [1], "tallest mug": [2]}.items():
        matching = [request.targets for request in plain if word in request.text]
        assert matching
        assert all(found == targets for found in matching)
