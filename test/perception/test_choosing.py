"""Pooling and choosing candidates, and the overlap F-measure, against answers known by construction."""

import numpy as np
import pytest
from scipy import sparse

from vg3d_core.evaluation.overlap import mask_overlap
from vg3d_core.perception.choice import choose_alternatives, choose_objects
from vg3d_core.perception.pool import Opinion, pool_opinions
from vg3d_core.perception.surface import sample_surface

NAMES = ("object", "wall", "picture")
STRIPS = 20


@pytest.fixture(scope="module")
def wall():
    return sample_surface(np.random.default_rng(0).random((6000, 3)) * (1, 0.001, 0.1), None)


def opinion(surface, *candidates):
    """Each candidate is a range of the wall's upright strips, a quality and a name."""
    ranges, qualities, names = zip(*candidates, strict=True)
    members = sparse.csr_matrix([np.isin(range(STRIPS), strips) for strips in ranges], dtype=np.float32)
    classes = np.eye(len(NAMES))[[NAMES.index(name) for name in names]]
    return Opinion((surface.xyz[:, 0] * STRIPS).astype(int), members, np.array(qualities), classes)


def strips_of(surface, pool, members):
    strip = (surface.xyz[:, 0] * STRIPS).astype(int)
    return [sorted(set(strip[row[pool.atom] > 0])) for row in members.toarray()]


def test_what_all_cuts_find_beats_one_cuts_sure_mistake(wall):
    halves = [(range(10), 0.6, "object"), (range(10, 20), 0.5, "object")]
    opinions = [opinion(wall, *halves)] * 3 + [opinion(wall, (range(STRIPS), 0.9, "object"))]
    pool = pool_opinions(opinions, wall, NAMES)
    assert strips_of(wall, pool, choose_objects(pool, 0.1)[1]) == [list(range(10)), list(range(10, 20))]


def test_an_opinion_counts_only_where_it_looked(wall):
    first = opinion(wall, (range(5), 0.8, "object"), (range(10, 15), 0.8, "object"))
    second = opinion(wall, (range(7, 9), 0.9, "object"))._replace(weights=1.0 * (wall.xyz[:, 0] < 0.5))
    np.testing.assert_allclose(pool_opinions([first, second], wall, NAMES).scores, [0.4, 0.8, 0.45], atol=1e-6)


def test_a_picture_is_carved_out_of_its_wall_and_a_doubtful_one_is_an_alternative(wall):
    candidates = (range(STRIPS), 0.95, "wall"), ([3, 4], 0.5, "picture"), ([15, 16], 0.1, "picture")
    pool = pool_opinions([opinion(wall, *candidates)] * 2, wall, NAMES)
    chosen, members = choose_objects(pool, 0.05)
    assert strips_of(wall, pool, members) == [[0, 1, 2, *range(5, STRIPS)], [3, 4]]
    more = choose_alternatives(pool, chosen, np.ones(len(pool.scores)), 10)
    assert strips_of(wall, pool, pool.members[more]) == [[15, 16]]


@pytest.mark.parametrize("seed", range(5))
def test_chosen_objects_never_share_a_point_and_come_surest_first(wall, seed):
    random = np.random.default_rng(seed)

    def candidate():
        start = random.integers(STRIPS)
        return range(start, start + random.integers(1, 12)), random.random(), random.choice(NAMES)

    pool = pool_opinions([opinion(wall, *(candidate() for _ in range(15))) for _ in range(3)], wall, NAMES)
    chosen, members = choose_objects(pool, 0.05)
    assert members.sum(0).max() == 1
    assert members.getnnz(axis=1).min() > 0
    assert (np.diff(pool.scores[chosen]) <= 0).all()
    more = choose_alternatives(pool, chosen, np.ones(len(pool.scores)), 4)
    assert len(set(more) - set(chosen)) == len(more) == 4


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ([[6, 7], [2, 3, 4, 5]], (1, 1, 1)),
        ([[2, 3, 4, 5, 6, 7]], (4 / 6, 4 / 6, 4 / 6)),
        ([[2, 3, 4], [5], [6, 7], [0, 1]], (5 / 8, 5 / 6, 10 / 14)),
        ([], (1, 0, 0)),
    ],
)
def test_merged_split_and_spurious_masks_lower_the_overlap(found, expected):
    truth = np.array([-1, -1, 0, 0, 0, 0, 3, 3])
    np.testing.assert_allclose(mask_overlap([np.array(mask) for mask in found], truth), expected)
