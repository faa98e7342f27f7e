from math import comb, prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from cqnb import CqnbError, LimitError
from cqnb import outcomes as po

SITES = pd.DataFrame({"site": ["b", "a", "B ", "a", "b", "a", "b"]}, range(10, 17))
block = st.integers(2, 6).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, n - 1)))


@settings(max_examples=40)
@given(st.lists(block, min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_every_assignment_is_listed_once(shapes, random):
    labels = [b for b, (n, _) in enumerate(shapes) for _ in range(n)]
    random.shuffle(labels)
    design = po.Blocked("b", treated={b: m for b, (_, m) in enumerate(shapes)})
    listed = design.assignments({"b": labels})
    count = prod(comb(n, m) for n, m in shapes)
    assert len(listed.drop_duplicates()) == len(listed) == design.count({"b": labels}) == count
    for b, (_, m) in enumerate(shapes):
        assert (listed.loc[:, np.equal(labels, b)].sum(axis=1) == m).all()


@pytest.mark.parametrize(
    ("design", "data"),
    [
        (po.Complete(2), {"b": [0] * 15}),
        (po.Blocked("b", treated=1), {"b": [0, 1, 2, 1, 2] + [0] * 13}),
        (po.Paired("b"), {"b": [0, 1, 2, 2, 0, 1]}),
        (po.Simple(), {"b": [0] * 5}),
    ],
)
def test_draws_are_uniform_over_the_possible_assignments(design, data):
    z = design.randomizer(pd.DataFrame(data)).draw(30_000, np.random.default_rng(1))
    found, counts = np.unique(z, axis=0, return_counts=True)
    np.testing.assert_array_equal(found, np.unique(design.assignments(data), axis=0))
    assert chisquare(counts).pvalue > 0.001


def test_tied_keys_never_change_the_number_treated():
    class Coarse:
        rng = np.random.default_rng(0)

        def integers(self, *args, **options):
            return self.rng.integers(*args, **options) & np.uint64(0x3F0000003F)

    z = po.Complete(9).randomizer(pd.DataFrame(index=range(20))).draw(500, Coarse())
    assert (z.sum(axis=1) == 9).all()


def test_assign_is_seeded_and_keeps_the_index():
    design = po.Blocked("site", treated={"A": 1, "b": 3})
    z = design.assign(SITES, seed=4)
    assert z.equals(design.assign(SITES, seed=4))
    assert z[SITES.site == "a"].sum() == 1 and z.sum() == 4
    assert design.probabilities(SITES).loc[[10, 11]].tolist() == [3 / 4, 1 / 3]


@pytest.mark.parametrize(("n", "share", "treated"), [(7, None, 3), (100, 0.29, 29), (5, 0.01, 1)])
def test_shares_round_to_the_nearest_possible_number(n, share, treated):
    assert po.Complete(share=share).assign(n).sum() == treated


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: po.Complete(4).assign(4), "no untreated unit"),
        (lambda: po.Complete(0.5).assign(4), "whole number"),
        (lambda: po.Complete(2, share=0.5).assign(4), "not both"),
        (lambda: po.Complete().assign(1), "both arms"),
        (lambda: po.Simple(50).assign(4), "between 0 and 1"),
        (lambda: po.Simple("p").assign({"p": [0.5, 1]}), "index 1"),
        (lambda: po.Blocked("site", treated=3).assign(SITES), "block 'a'"),
        (lambda: po.Blocked("site", treated={"a": 1}).assign(SITES), "block 'b'"),
        (lambda: po.Blocked("site", treated={"c": 1}).assign(SITES), "no block 'c'"),
        (lambda: po.Paired("site").assign(SITES), "two rows"),
        (lambda: po.match_pairs({"x": [1, 2, 3]}, "x"), "cannot be paired"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(CqnbError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: po.Complete().assignments(60),
        lambda: po.Complete().count(10**6),
        lambda: po.Simple().assign(10**12),
    ],
)
def test_limits(call):
    with pytest.raises(LimitError):
        call()
