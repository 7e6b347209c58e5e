"""A small, seeded freeway network. Its readings are simulated, and say nothing about real traffic.

Straight freeways meet at an interchange, each with two carriageways. Speeds fall at bottlenecks in the rush
hours of working days, and behind incidents, whose queues spread upstream. Detectors die for hours at a time.

A "post" is a place along a carriageway, in km. Traffic moves toward the higher posts. A "slowing" is the share of
the free-flow speed that is lost, from 0 to 1. A constant with two numbers is a range to draw from, uniformly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter

FIRST_DAY = "2024-01-01"
STEPS_PER_DAY = 288

# The roads.
MEAN_SPACING_KM = 0.8
RELATIVE_SPACING = (0.4, 1.6)
RAMP_KM = 0.5
#: How far a carriageway lies to the right of its freeway's centre line.
SIDE_KM = 0.03

# Free flow. Each sensor has its own speed, and noise that follows an AR(1) process.
FREE_FLOW_MPH = 66
FREE_FLOW_STD_MPH = 2
NOISE_STD_MPH = 0.8
NOISE_AUTOCORRELATION = 0.7
SLOWEST_MPH = 3

# Rush hours. One carriageway has its main peak in the morning, and the other in the evening.
MORNING_HOUR = 8
EVENING_HOUR = 17.5
PEAK_SHIFT_STD_HOURS = 0.3
MAIN_PEAK_WIDTH_HOURS = 1.3
MINOR_PEAK_WIDTH_HOURS = 1.1
MINOR_PEAK_HEIGHT = 0.4
DAILY_DEMAND = (0.4, 1)
WEEKEND_DEMAND = 0.15
BOTTLENECK_SLOWING = 0.7
#: The slowing falls by a factor of e over these distances from the bottleneck.
BOTTLENECK_UPSTREAM_KM = 5
BOTTLENECK_DOWNSTREAM_KM = 0.7

# Incidents.
INCIDENTS_PER_CARRIAGEWAY_DAY = 1.0
INCIDENT_STEPS = (6, 24)
INCIDENT_SLOWING = (0.4, 0.85)
#: How fast the tail of a queue moves upstream.
QUEUE_KM_PER_STEP = 0.7
#: How long a queue takes to build up at one sensor, and to clear.
QUEUE_BUILD_UP_STEPS = 2
#: The slowing falls by a factor of e over this distance from the incident.
QUEUE_UPSTREAM_KM = 6

# Dead detectors.
FAILURES_PER_SENSOR_DAY = 0.06
FAILURE_STEPS = (12, STEPS_PER_DAY)

_KM_PER_DEGREE = 111.2
_METRES_PER_KM = 1000
_SATURDAY = 5


@dataclass(frozen=True)
class SimulatedNetwork:
    """The three tables of a simulated network, in the form in which the readers return those of a real one."""

    readings: pd.DataFrame
    locations: pd.DataFrame
    distances: pd.DataFrame


def simulate(seed: int, days: int, freeways: int, stations: int) -> SimulatedNetwork:
    """Simulates a network of `2 * freeways * stations` sensors, which report mph every five minutes.

    The id `B1-03` is station 3 on carriageway B of the first freeway.
    """
    rng = np.random.default_rng(seed)
    time = pd.date_range(FIRST_DAY, periods=days * STEPS_PER_DAY, freq="5min", name="timestamp")
    readings = []
    locations = []
    sensors = []
    for freeway in range(freeways):
        for half_turns, side in enumerate("AB"):
            ids = pd.Index([f"{side}{freeway + 1}-{station:02d}" for station in range(stations)], name="sensor")
            posts = np.cumsum(rng.uniform(*RELATIVE_SPACING, stations)) * MEAN_SPACING_KM
            speeds = _speeds(rng, time, posts, morning_peak=side == "A")
            readings.append(pd.DataFrame(speeds, index=time, columns=ids))

            past_interchange = posts - posts.mean()
            heading = np.pi * (freeway / freeways + half_turns)
            locations.append(_locations(ids, past_interchange, heading))
            sensors.append(pd.DataFrame({"id": ids, "freeway": freeway, "side": side, "post": past_interchange}))
    return SimulatedNetwork(
        readings=pd.concat(readings, axis=1),
        locations=pd.concat(locations),
        distances=_distances(pd.concat(sensors)),
    )


def queue(posts: NDArray[np.float64], place: float, start: int, length: int, steps: int) -> NDArray[np.float64]:
    """Says how much of an incident's slowing reaches each sensor at each step, from 0 to 1, as `(steps, sensors)`.

    The incident happens at the post `place`, from the step `start`, for `length` steps. Its queue reaches the sensors
    further upstream later and weaker, and never reaches those downstream.
    """
    upstream_km = place - posts
    delay = upstream_km / QUEUE_KM_PER_STEP
    since_arrival = np.arange(steps)[:, None] - start - delay
    until_cleared = length - since_arrival
    from_either_end = np.minimum(since_arrival + 1, until_cleared)
    built_up = np.clip(from_either_end / QUEUE_BUILD_UP_STEPS, 0, 1)
    fading = np.exp(-np.abs(upstream_km) / QUEUE_UPSTREAM_KM)
    return np.where(upstream_km >= 0, fading, 0) * built_up


def _locations(ids: pd.Index, past_interchange: NDArray[np.float64], heading: float) -> pd.DataFrame:
    """Lays one carriageway on the map, around latitude and longitude 0. `heading` is in radians from east."""
    eastbound_km = past_interchange - 1j * SIDE_KM  # As complex numbers, which a product turns.
    degrees = eastbound_km * np.exp(1j * heading) / _KM_PER_DEGREE
    return pd.DataFrame({"latitude": degrees.imag, "longitude": degrees.real}, index=ids)


def _distances(sensors: pd.DataFrame) -> pd.DataFrame:
    """Lists the drives in metres: ahead on one carriageway, or over a ramp of the interchange onto another freeway.

    Here the posts are counted from the interchange.
    """
    pairs = sensors.merge(sensors, how="cross", suffixes=("_from", "_to"))
    same_freeway = pairs["freeway_from"] == pairs["freeway_to"]
    same_carriageway = same_freeway & (pairs["side_from"] == pairs["side_to"])
    passes_interchange = (pairs["post_from"] < 0) & (pairs["post_to"] > 0)
    takes_ramp = ~same_freeway & passes_interchange

    km = pairs["post_to"] - pairs["post_from"] + np.where(takes_ramp, RAMP_KM, 0.0)
    drives_ahead = same_carriageway & (km >= 0)
    distances = pd.DataFrame({"from": pairs["id_from"], "to": pairs["id_to"], "cost": _METRES_PER_KM * km})
    return distances[takes_ramp | drives_ahead].reset_index(drop=True)


def _speeds(
    rng: np.random.Generator, time: pd.DatetimeIndex, posts: NDArray[np.float64], morning_peak: bool
) -> NDArray[np.float64]:
    """Draws the readings of one carriageway, as `(steps, sensors)`."""
    share_of_free_flow = 1 - _rush_hour_slowing(rng, time, posts, morning_peak)
    _add_incidents(rng, share_of_free_flow, posts)

    shocks = rng.normal(0, NOISE_STD_MPH, share_of_free_flow.shape)
    noise = lfilter([1.0], [1.0, -NOISE_AUTOCORRELATION], shocks, axis=0)
    free_flow = rng.normal(FREE_FLOW_MPH, FREE_FLOW_STD_MPH, len(posts))
    speeds = np.maximum(free_flow * share_of_free_flow + noise, SLOWEST_MPH).round(1)
    _add_failures(rng, speeds)
    return speeds


def _rush_hour_slowing(
    rng: np.random.Generator, time: pd.DatetimeIndex, posts: NDArray[np.float64], morning_peak: bool
) -> NDArray[np.float64]:
    """Draws the slowing around one bottleneck in the carriageway's second half, as `(steps, sensors)`."""
    load = _traffic_load(rng, time, morning_peak)
    bottleneck = rng.choice(posts[len(posts) // 2 :])
    upstream_km = bottleneck - posts
    reach_km = np.where(upstream_km >= 0, BOTTLENECK_UPSTREAM_KM, BOTTLENECK_DOWNSTREAM_KM)
    fading = np.exp(-np.abs(upstream_km) / reach_km)
    return BOTTLENECK_SLOWING * load[:, None] * fading


def _traffic_load(rng: np.random.Generator, time: pd.DatetimeIndex, morning_peak: bool) -> NDArray[np.float64]:
    """Draws the load at each step, from 0 to about 1. It has two peaks a day, whose hour and height vary by day."""
    days = len(time) // STEPS_PER_DAY
    day, step_of_day = np.divmod(np.arange(len(time)), STEPS_PER_DAY)
    demand = rng.uniform(*DAILY_DEMAND, days)[day]
    shift = rng.normal(0, PEAK_SHIFT_STD_HOURS, days)[day]
    hour = step_of_day * 24 / STEPS_PER_DAY - shift

    main_hour = MORNING_HOUR if morning_peak else EVENING_HOUR
    minor_hour = EVENING_HOUR if morning_peak else MORNING_HOUR
    main_peak = _bell(hour, main_hour, MAIN_PEAK_WIDTH_HOURS)
    minor_peak = MINOR_PEAK_HEIGHT * _bell(hour, minor_hour, MINOR_PEAK_WIDTH_HOURS)
    weekly_demand = np.where(time.day_of_week < _SATURDAY, 1, WEEKEND_DEMAND)
    return (main_peak + minor_peak) * demand * weekly_demand


def _bell(hour: NDArray[np.float64], centre: float, width: float) -> NDArray[np.float64]:
    """Returns a bell curve, which is 1 at `centre` and `1 / e` at `width` from there."""
    distance = (hour - centre) / width
    return np.exp(-(distance**2))


def _add_incidents(
    rng: np.random.Generator, share_of_free_flow: NDArray[np.float64], posts: NDArray[np.float64]
) -> None:
    """Lowers `share_of_free_flow` in place, behind incidents at random times and sensors."""
    steps = len(share_of_free_flow)
    days = steps // STEPS_PER_DAY
    incidents = rng.poisson(INCIDENTS_PER_CARRIAGEWAY_DAY * days)
    for _ in range(incidents):
        start = int(rng.integers(steps))
        length = int(rng.integers(*INCIDENT_STEPS))
        slowing = rng.uniform(*INCIDENT_SLOWING)
        place = rng.choice(posts)
        share_of_free_flow *= 1 - slowing * queue(posts, place, start, length, steps)


def _add_failures(rng: np.random.Generator, speeds: NDArray[np.float64]) -> None:
    """Blanks runs of `speeds` in place, where a detector is dead."""
    steps, sensors = speeds.shape
    days = steps // STEPS_PER_DAY
    failures = rng.poisson(FAILURES_PER_SENSOR_DAY * days * sensors)
    for _ in range(failures):
        start = rng.integers(steps)
        length = rng.integers(*FAILURE_STEPS)
        sensor = rng.integers(sensors)
        speeds[start : start + length, sensor] = np.nan
