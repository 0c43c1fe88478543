import numpy as np
import pytest

from vg3d_core.language.sentence import plain_words
from vg3d_core.synthetic.references import Referrer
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


@pytest.fixture(scope="module")
def requests():
    referrer = Referrer(LABELS, relations((0, -1, 1)), np.random.default_rng(0), ["black", "red", "blue"])
    generator = SentenceGenerator(referrer, ["banana"])
    return [request for _ in range(1500) if (request := generator.request())]


@pytest.mark.parametrize(
    ("words", "targets"),
    [("@banana", []), ("#banana", []), ("leftmost @mug", [1]), ("tallest @mug", [2]), ("blue @mug", [2])],
)
def test_sentences_agree_with_their_answers(requests, words, targets):
    matching = [request.targets for request in requests if request.is_request and words in request.marked_text]
    assert matching
    assert all(found == targets for found in matching)


def test_sentences_are_plain_words(requests):
    assert all(request.text == plain_words(request.text) for request in requests)


def test_only_requests_have_targets_and_only_marked_places_are_destinations(requests):
    assert {(r.is_request, bool(r.targets)) for r in requests} == {(True, True), (True, False), (False, False)}
    assert all("%" in request.marked_text for request in requests if request.destinations)
    assert {tuple(request.targets) for request in requests if request.wants_all} == {(1, 2)}
