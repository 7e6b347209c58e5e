"""A small, seeded freeway network. Its readings are simulated, and say nothing about real traffic.

Straight freeways meet at an interchange, each with two carriageways. Speeds fall at bottlenecks in the rush
hours of working days, and behind incidents, whose queues spread upstream. Detectors die for hours at a time.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter

STEPS_PER_DAY = 288
SPACING_KM, RAMP_KM = 0.8, 0.5
#: How fast the tail of a queue moves upstream, in km for each five-minute step.
QUEUE_SPEED = 0.7
INCIDENTS_PER_CARRIAGEWAY_DAY = 1.0
FAILURES_PER_SENSOR_DAY = 0.06
_KM_PER_DEGREE = 111.2


@dataclass(frozen=True)
class Network:
    """The three tables, as the readers return them."""

    readings: pd.DataFrame
    locations: pd.DataFrame
    distances: pd.DataFrame


def simulate(seed: int, days: int, freeways: int, stations: int) -> Network:
    """`2 * freeways * stations` sensors that report mph every five minutes."""
    rng = np.random.default_rng(seed)
    time = pd.date_range("2024-01-01", periods=days * STEPS_PER_DAY, freq="5min", name="timestamp")
    speeds, locations, stops = [], [], []
    for way in range(2 * freeways):
        posts = np.cumsum(rng.uniform(0.4, 1.6, stations)) * SPACING_KM  # Traffic moves toward the higher posts.
        ids = pd.Index([f"{'AB'[way % 2]}{way // 2 + 1}-{number:02d}" for number in range(stations)], name="sensor")
        speeds.append(pd.DataFrame(_speeds(rng, time, posts, morning=way % 2 == 0), time, ids))
        locations.append(_locations(ids, posts, heading=np.pi * (way // 2 / freeways + way % 2)))
        stops.append(pd.DataFrame({"id": ids, "way": way, "post": posts - posts.mean()}))
    return Network(pd.concat(speeds, axis=1), pd.concat(locations), _distances(pd.concat(stops)))


def queue(posts: NDArray[np.float64], place: float, start: int, length: int, steps: int) -> NDArray[np.float64]:
    """`(steps, sensors)`, 0 to 1: how much an incident at the post `place` slows each sensor."""
    upstream = place - posts
    since = np.arange(steps)[:, None] - start - upstream / QUEUE_SPEED
    active = np.clip(np.minimum(since + 1, length - since) / 2, 0, 1)
    return np.where(upstream >= 0, np.exp(-np.abs(upstream) / 6), 0) * active


def _distances(stops: pd.DataFrame) -> pd.DataFrame:
    """In metres: ahead on one carriageway, or over a ramp at the centre onto another freeway."""
    pairs = stops.merge(stops, how="cross", suffixes=("", "_to"))
    turns = (pairs["way"] // 2 != pairs["way_to"] // 2) & (pairs["post"] < 0) & (pairs["post_to"] > 0)
    pairs["cost"] = 1000 * (pairs["post_to"] - pairs["post"] + RAMP_KM * turns)
    pairs = pairs[turns | ((pairs["way"] == pairs["way_to"]) & (pairs["cost"] >= 0))]
    return pairs.rename(columns={"id": "from", "id_to": "to"})[["from", "to", "cost"]].reset_index(drop=True)


def _locations(ids: pd.Index, posts: NDArray[np.float64], heading: float) -> pd.DataFrame:
    place = (posts - posts.mean() - 0.03j) * np.exp(1j * heading) / _KM_PER_DEGREE  # Keeps to the right.
    return pd.DataFrame({"latitude": place.imag, "longitude": place.real}, ids)


def _speeds(
    rng: np.random.Generator, time: pd.DatetimeIndex, posts: NDArray[np.float64], morning: bool
) -> NDArray[np.float64]:
    steps, days = len(time), len(time) // STEPS_PER_DAY
    flowing = 1 - _rush(rng, time, posts, morning)
    for _ in range(rng.poisson(INCIDENTS_PER_CARRIAGEWAY_DAY * days)):
        start, length = int(rng.integers(steps)), int(rng.integers(6, 24))
        flowing *= 1 - rng.uniform(0.4, 0.85) * queue(posts, rng.choice(posts), start, length, steps)
    noise = lfilter([1.0], [1.0, -0.7], rng.normal(0, 0.8, flowing.shape), axis=0)
    speeds = np.maximum(rng.normal(66, 2, len(posts)) * flowing + noise, 3).round(1)
    for _ in range(rng.poisson(FAILURES_PER_SENSOR_DAY * days * len(posts))):
        start = int(rng.integers(steps))
        speeds[start : start + rng.integers(12, STEPS_PER_DAY), rng.integers(len(posts))] = np.nan
    return speeds


def _rush(
    rng: np.random.Generator, time: pd.DatetimeIndex, posts: NDArray[np.float64], morning: bool
) -> NDArray[np.float64]:
    """The slowing behind one bottleneck. Its hour and depth vary from day to day."""
    day, step = np.divmod(np.arange(len(time)), STEPS_PER_DAY)
    demand, shift = rng.uniform(0.4, 1, day[-1] + 1)[day], rng.normal(0, 0.3, day[-1] + 1)[day]
    hour = step * 24 / STEPS_PER_DAY - shift
    main, other = (8, 17.5) if morning else (17.5, 8)
    load = np.exp(-(((hour - main) / 1.3) ** 2)) + 0.4 * np.exp(-(((hour - other) / 1.1) ** 2))
    upstream = rng.choice(posts[len(posts) // 2 :]) - posts
    reach = np.exp(-np.abs(upstream) / np.where(upstream >= 0, 5, 0.7))
    return 0.7 * (load * demand * np.where(time.day_of_week < 5, 1, 0.15))[:, None] * reach
