"""Fits the weights of a choice among rows: a conditional logit, by Newton's method."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

RIDGE = 1.0
MAX_STEPS, CLOSE_ENOUGH = 20, 0.05


class Choice(NamedTuple):
    columns: Mapping[str, np.ndarray]
    chosen: np.ndarray  # each row's share of the right answer


def fit(choices: Sequence[Choice], start: Mapping[str, float]) -> dict[str, float]:
    """The problem is convex, so `start` only names the columns and saves steps."""
    tables = [(np.stack([each.columns[name] for name in start], 1), each.chosen) for each in choices]
    weights = np.array(list(start.values()), float)
    for _ in range(MAX_STEPS):
        slope, curvature = -RIDGE * weights, RIDGE * np.eye(len(weights))
        for table, chosen in tables:
            odds = table @ weights
            chances = np.exp(odds - odds.max())
            chances /= chances.sum()
            centred = table - chances @ table
            slope += chosen @ centred
            curvature += chosen.sum() * (centred.T * chances) @ centred
        step = np.linalg.solve(curvature, slope)
        gain = step @ slope
        weights += step / max(1, np.sqrt(gain / len(tables)))  # a full step overshoots from afar
        if gain < CLOSE_ENOUGH:
            break
    return dict(zip(start, weights.round(2).tolist(), strict=True))
