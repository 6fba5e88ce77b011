"""From an interval to a verdict. The rules are the same for every claim."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pe_lab.evaluation.statistics import Interval, bootstrap
from pe_lab.reports.tables import spell

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
UNDECIDED = "too few examples to tell"

LEAST_EXAMPLES = 10  # a bootstrap of fewer is far too narrow
LEAST_LEAD = 0.02  # stands in where a paper claims a lead and gives no figure
TOLERANCE = 0.05  # around a published figure


class Claim(NamedTuple):
    dataset: str
    claim: str
    published: str
    ours: str
    examples: int
    verdict: str


def judge_lead(lead: Interval, examples: int, claimed: float = LEAST_LEAD) -> str:
    """Reproduced if the lead is above 0; not, if it may be 0 and is surely less than claimed."""
    if examples < LEAST_EXAMPLES:
        return UNDECIDED
    if lead.low > 0:
        return REPRODUCED
    return NOT_REPRODUCED if lead.high < claimed else UNDECIDED


def judge_figure(ours: Interval, examples: int, published: float, within: float = TOLERANCE) -> str:
    """Reproduced if the whole interval is near the figure; not, if none of it is."""
    tolerance = min(within, published / 2)  # or a lead of 0 would reproduce a small one
    low, high = published - tolerance, published + tolerance
    if examples < LEAST_EXAMPLES:
        return UNDECIDED
    if low <= ours.low and ours.high <= high:
        return REPRODUCED
    return NOT_REPRODUCED if ours.high < low or ours.low > high else UNDECIDED


def lead_claim(dataset: str, claim: str, leads: ArrayLike, published: float | None = None) -> Claim:
    """`leads` has one paired difference for each example."""
    lead, examples = bootstrap(leads), np.size(leads)
    verdict = judge_lead(lead, examples, LEAST_LEAD if published is None else published)
    shown = "no figure" if published is None else f"{published:+.3f}"
    return Claim(dataset, claim, shown, spell(lead, "+z.3f"), examples, verdict)


def figure_claim(dataset: str, claim: str, values: ArrayLike, published: float) -> Claim:
    ours, examples = bootstrap(values), np.size(values)
    verdict = judge_figure(ours, examples, published)
    return Claim(dataset, claim, f"{published:.3f}", spell(ours), examples, verdict)
