"""The decoders against plain loops that share no code with them."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pe_lab.games.game import Game
from pe_lab.methods.poincare import decoders
from pe_lab.methods.poincare.edges import Drops
from pe_lab.methods.poincare.forest import Forest

EDGES = st.sampled_from(["joint", "interaction"])
SEEDS = st.integers(0, 10**6)


def random_problem(n, seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=2**n)
    distances = rng.random((n, n)) * rng.choice([0, 0.3, 3])
    return Game(n, lambda kept: table[kept @ 2 ** np.arange(n)]), distances + distances.T


def naive_edge(game, distances, edge, a, b):
    def drop(group):
        return game.full - game.value([[i not in group for i in range(game.n)]])[0]

    geometry = np.mean([distances[i, j] for i in a for j in b])
    if edge == "joint":
        return -drop(a + b) + geometry
    largest = max(abs(drop(group)) for group in [a, b, *((i,) for i in range(game.n))])
    return -abs(drop(a + b) - drop(a) - drop(b)) / (len(a) * len(b) * largest) + geometry


def naive_groups(n, weight, chain=False):
    clusters, groups = [(i,) for i in range(n)], []
    while len(clusters) > 1:
        pairs = [p for p in combinations(clusters, 2) if not (chain and groups) or groups[-1] in p]
        a, b = min(pairs, key=lambda pair: weight(*pair))
        groups.append(tuple(sorted(a + b)))
        clusters = [c for c in clusters if c not in (a, b)] + [groups[-1]]
    return tuple(groups)


@given(st.integers(1, 7), SEEDS, EDGES)
def test_exact_equals_the_naive_algorithm(n, seed, edge):
    game, distances = random_problem(n, seed)
    tree = decoders.decode_exact(Forest(Drops(game), distances, edge))
    assert game.calls == 1 + n + (n - 1) ** 2
    assert tree.groups == naive_groups(n, lambda a, b: naive_edge(game, distances, edge, a, b))


@given(st.integers(1, 7), SEEDS, EDGES)
def test_chain_grows_one_cluster_by_its_best_edge(n, seed, edge):
    game, distances = random_problem(n, seed)
    tree = decoders.decode_chain(Forest(Drops(game), distances, edge))
    assert tree.groups == naive_groups(
        n, lambda a, b: naive_edge(game, distances, edge, a, b), True
    )


@given(st.integers(1, 6), SEEDS, EDGES)
def test_static_is_average_linkage_on_the_pair_edges(n, seed, edge):
    game, distances = random_problem(n, seed)
    tree = decoders.decode_static(Forest(Drops(game), distances, edge))
    assert game.calls == 1 + n + n * (n - 1) // 2
    edges = {(i, j): naive_edge(game, distances, edge, (i,), (j,)) for i, j in np.ndindex(n, n)}
    assert tree.groups == naive_groups(n, lambda a, b: np.mean([edges[i, j] for i in a for j in b]))


@given(st.integers(1, 9), SEEDS, EDGES)
def test_lazy_with_enough_rows_is_exact(n, seed, edge):
    game, distances = random_problem(n, seed)
    lazy = decoders.decode_lazy(Forest(Drops(game), distances, edge), (n - 1) ** 2)
    assert lazy == decoders.decode_exact(Forest(Drops(game), distances, edge))


@given(st.integers(2, 12), SEEDS, EDGES, st.integers(0, 60))
def test_lazy_keeps_its_budget_and_measures_its_groups_when_it_can(n, seed, edge, rows):
    game, distances = random_problem(n, seed)
    drops = Drops(game)
    tree = decoders.decode_lazy(Forest(drops, distances, edge), rows)
    assert game.calls <= 1 + n + rows
    assert rows < 2 * (n - 1) or all(group in drops.known for group in tree.groups)


@pytest.mark.parametrize(("pair", "join"), [((4, 25), np.all), ((7, 8), np.all), ((7, 8), np.any)])
def test_lazy_finds_a_planted_pair_among_thirty_words(pair, join):
    noise = np.random.default_rng(0).normal(0, 0.1, 30)
    game = Game(30, lambda kept: kept @ noise + 2.0 * join(kept[:, pair], axis=1))
    tree = decoders.decode_lazy(Forest(Drops(game), np.zeros((30, 30)), "interaction"), 4 * 30)
    assert tree.groups[0] == pair
