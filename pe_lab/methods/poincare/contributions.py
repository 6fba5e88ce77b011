"""`pe`'s word scores: two marginal contributions a word, with the leaders measured again."""

import numpy as np
from scipy.optimize import isotonic_regression

from pe_lab.games.game import Game
from pe_lab.methods.poincare.edges import Drops

_SOLO_WORDS = 2.5  # the solo effect's weight is this over n, as a short coalition's is in Shapley's
_MOST_ROUNDS = 8
_RIVALS = 4  # candidates measured in a round, beyond the words that it removes
_TIE_BREAK = 1e-3


def solo_effects(game: Game) -> np.ndarray:
    """What each word adds to the empty text. The rows are one word long, so they cost little."""
    values = game.keeping([(), *((word,) for word in range(game.n))])
    return values[1:] - values[0]


def blend(drops: np.ndarray, solos: np.ndarray) -> np.ndarray:
    """A word's Shapley value, estimated from the orders in which it comes last and first."""
    weight = min(0.5, _SOLO_WORDS / len(drops))
    return (1 - weight) * drops + weight * solos


def find_leaders(drops: Drops, promise: np.ndarray, side: int = 1) -> list[int]:
    """The top fifth of the words, each the most missed once those before it are gone.

    The first round knows every word's drop. Later ones ask only about the most promising words.
    """
    first, *later = _round_sizes(len(promise))
    leaders = _descending(side * drops.singles)[:first]
    queue = _descending(side * promise)
    for size in later:
        candidates = [word for word in queue if word not in leaders][: size + _RIVALS]
        falls = drops.measure([tuple(sorted([*leaders, word])) for word in candidates])
        leaders += [candidates[k] for k in _descending(side * falls)[:size]]
    return leaders


def put_first(contributions: np.ndarray, leaders: list[int]) -> np.ndarray:
    """The scores nearest to these contributions that rank the leaders first. The sum is kept."""
    order = leaders + [word for word in _descending(contributions) if word not in leaders]
    nearest = isotonic_regression(contributions[order], increasing=False).x
    scores = np.empty_like(contributions)
    # Words that were out of order now share one score; a trace of the sorted ones parts them.
    scores[order] = nearest + _TIE_BREAK * (np.sort(contributions)[::-1] - nearest)
    return scores


def word_scores(drops: Drops, solos: np.ndarray, side: int = 1) -> np.ndarray:
    """`side` is -1 for a class that the model rejects: its leaders speak against the class."""
    contributions = blend(drops.singles, solos)
    return side * put_first(side * contributions, find_leaders(drops, contributions, side))


def most_calls(n: int) -> int:
    """The rows that `solo_effects` and `find_leaders` may ask about."""
    return n + 1 + sum(size + _RIVALS for size in _round_sizes(n)[1:])


def _round_sizes(n: int) -> list[int]:
    depth = max(1, n // 5)
    return np.diff(np.linspace(0, depth, min(depth, _MOST_ROUNDS) + 1).astype(int)).tolist()


def _descending(values: np.ndarray) -> list[int]:
    return np.argsort(-values, kind="stable").tolist()
