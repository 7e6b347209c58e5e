"""Holds days out, and lays gaps over them: the file's own from other days, and invented ones of every kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from giof.experiment.masks import generator
from giof.filling.estimates import WINDOW
from giof.filling.gaps import KINDS, LENGTHS, REACH, Gaps, Runs, cells_of
from giof.methods._interface import DAY

#: Every fifth block is held out, which goes through the days of the week.
EVERY, FEWEST_BLOCKS = 5, 4
#: Each of the two sorts of gaps is laid over about this many cells, and at most so many times over each block.
CELLS, REPEATS, FEWEST_SCENES = 1_000_000, 6, 8
#: Invented gaps: their least and most steps, and the chance that one starts at a step, for a sensor and for all.
INVENTED = (
    (1, LENGTHS[0], 0.02, 0.01),
    (LENGTHS[0] + 1, LENGTHS[1], 0.004, 0.004),
    (LENGTHS[1] + 1, REACH, 0.002, 0.002),
)


@dataclass(frozen=True)
class Blocks:
    """The rows in blocks of a day. Longer steps take several days, and a table of under four days takes eighths."""

    size: int
    #: The rows that the first block lacks, since it starts at midnight.
    lead: int
    held: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, step: pd.Timedelta) -> "Blocks":
        day = max(1, round(DAY / step))
        size, lead = day * -(-WINDOW // day), (table.index[0] - table.index[0].normalize()) // step
        if len(table) < FEWEST_BLOCKS * size:
            size, lead = max(WINDOW, len(table) // 8), 0
        counts = np.bincount((np.arange(len(table)) + lead) // size, table.notna().sum(axis=1))
        usable = np.flatnonzero(counts >= np.median(counts[counts > 0]) / 4)
        return cls(size, lead, usable[2::EVERY] if len(usable) >= FEWEST_BLOCKS else usable[:0])

    def number(self, rows: np.ndarray) -> np.ndarray:
        return (rows + self.lead) // self.size

    def around(self, blocks: np.ndarray) -> np.ndarray:
        """The rows of each block with `REACH` more on each side, end to end. Some may be outside the table."""
        return (blocks[:, None] * self.size - self.lead + np.arange(-REACH, self.size + REACH)).ravel()


@dataclass(frozen=True)
class Holdout:
    """Scenes, end to end: each a held-out block with its surroundings, under gaps."""

    table: pd.DataFrame
    #: All gaps within the blocks. The rest have an item for each.
    gaps: Gaps
    #: The row of the user's table, whether the scene's gaps are copied from it, and which half of the holdout it is in.
    row: np.ndarray
    copied: np.ndarray
    half: np.ndarray


def stage(table: pd.DataFrame, blocks: Blocks) -> Holdout:
    rng = generator("trial")  # The name is the seed: another would change the back-test.
    values = table.to_numpy().T
    span = blocks.size + 2 * REACH
    count = min(max(CELLS // (len(values) * blocks.size), FEWEST_SCENES), REPEATS * len(blocks.held))
    sources = _sources(Gaps.of(values), blocks, count, rng)
    rows = blocks.around(np.resize(rng.permutation(blocks.held), len(sources) + count))
    hidden = np.hstack(
        [_at(np.isnan(values), blocks.around(sources), False), _invented(len(values), count * span, rng)]
    )
    shown = np.where(hidden, np.float32(np.nan), _at(values, rows, np.nan))
    gaps = Gaps.of(shown)
    row = rows[gaps.time]
    inside = ((gaps.time % span - REACH) // blocks.size == 0) & (row >= 0) & (row < len(table))
    gaps, row = gaps[inside], row[inside]
    part = (
        np.searchsorted(blocks.held, blocks.number(row)) if len(blocks.held) >= FEWEST_BLOCKS else row // (WINDOW // 2)
    )
    scenes = pd.DataFrame(shown.T, table.index[rows.clip(0, len(table) - 1)], copy=False)
    return Holdout(scenes, gaps, row, gaps.time < len(sources) * span, part % 2)


def _sources(gaps: Gaps, blocks: Blocks, count: int, rng: np.random.Generator) -> np.ndarray:
    """Blocks to copy gaps from. Each kind of gap that the file has takes its turn."""
    having = [np.unique(blocks.number(gaps.time[gaps.kind == kind])) for kind in range(len(KINDS))]
    turns = [np.resize(rng.permutation(found), count) for found in having if len(found)]
    return np.array(turns, np.int64).T.ravel()[:count]


def _at(values: np.ndarray, rows: np.ndarray, outside: float) -> np.ndarray:
    found = values.take(rows, axis=1, mode="clip")
    found[:, (rows < 0) | (rows >= values.shape[1])] = outside
    return found


def _invented(sensors: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    hidden = np.zeros((sensors + 1, steps + REACH), bool)  # The last row is for all.
    for least, most, alone, together in INVENTED:
        rows = np.repeat(np.arange(sensors + 1), rng.poisson(steps * np.r_[np.full(sensors, alone), together]))
        lengths = rng.integers(least, most, len(rows), endpoint=True)
        hidden[cells_of(Runs(rows, rng.integers(steps, size=len(rows)), lengths))] = True
    return hidden[:-1, :steps] | hidden[-1, :steps]
