"""Capacitated routing with hard time windows. A vehicle drives one unit of length per unit of time.

Instances add `opens`, `closes` and `service` (B, N) to the CVRP's. A window bounds the start of
service, and the depot's is the working day. Only the length is minimised.
"""

import numpy as np
import torch
from torch import Tensor

from epose.envs.fields import Arrays, Batch, State
from epose.envs.survey import Survey
from epose.envs.tensors import fading, take_columns
from epose.envs.vrp import CvrpEnv
from epose.errors import InputError, require
from epose.problem.arrays import from_coordinates
from epose.problem.instance import NodeInstance

HORIZON = 4.6
_MARGIN = 1e-5  # keeps a float32 clock on the safe side of every window
_VARIED_SHARE = 0.5  # of mixed instances, whose days and windows differ from the standard ones
_WAITING_WEIGHT = 0.25  # waiting costs nothing, but leaves less of the day for other stops


class CvrptwEnv(CvrpEnv):
    """States have the `clock` (B, S) at which the vehicle leaves the current node."""

    name = "cvrptw"
    length_fields = ("opens", "closes", "service")

    def generate(
        self, random: np.random.Generator, size: int, count: int, distribution: str
    ) -> Arrays:
        arrays = _with_windows(super().generate(random, size, count, distribution), random)
        if distribution == "mixed":
            for row in np.flatnonzero(random.random(count) < _VARIED_SHARE):
                times = _varied_windows(_radii(arrays)[row], random)
                arrays.opens[row], arrays.closes[row], arrays.service[row] = times
        return arrays

    def standard_set(self, size: int, count: int, seed: int) -> Arrays:
        return _with_windows(super().standard_set(size, count, seed), np.random.default_rng(seed))

    def accept(self, given: Arrays, demand_units: str = "auto") -> Arrays:
        """Takes `time_windows` (B, N, 2) and `service_times` too. The day then starts at 0."""
        fields = dict(vars(given))
        if "time_windows" in fields:
            fields["opens"], fields["closes"] = np.moveaxis(fields.pop("time_windows"), -1, 0)
        for alias in {"service_time", "service_times"} & fields.keys():
            fields["service"] = fields.pop(alias)
        fields.setdefault("service", np.zeros(given.nodes))
        require(
            np.shape(fields.get("closes", ()))[-1:] == (given.nodes,),
            "cvrptw needs time_windows, with one for the depot and for each customer",
        )
        arrays = super().accept(Arrays(**fields), demand_units)
        dawn, radii = arrays.opens[:, :1], _radii(arrays)
        opens, service = (arrays.opens - dawn).clip(min=0), arrays.service.copy()
        service[:, 0] = 0
        # No route can last longer than this, which gives an endless day a finite one.
        longest = opens.max(1) + (service + 2 * radii).sum(1) + 1
        dusk = np.minimum(arrays.closes[:, 0] - dawn[:, 0], longest)[:, None]
        closes = np.minimum(arrays.closes - dawn, dusk - service - radii)
        late = np.maximum(opens, radii) > closes + 1e-7 * dusk
        for row, node in np.argwhere(late | (service < 0)):
            raise InputError(
                f"instance {row}: no vehicle can serve node {node} and be back in time"
            )
        return arrays.replace(opens=opens, closes=closes, service=service)

    def arrays_of(self, instance: NodeInstance) -> Arrays:
        rules = instance.rules
        if rules is None:
            raise InputError("it has no time windows, which cvrptw needs")
        vehicle, customers = rules.vehicles[0], np.arange(instance.size) != instance.depot
        require(
            len(rules.vehicles) == len(rules.places) == len(vehicle.capacity) == 1
            and vehicle.end is not None
            and vehicle.max_duration >= vehicle.latest - vehicle.earliest
            and vehicle.max_length == np.inf
            and instance.durations is None
            and not instance.geographic
            and rules.allowed[:, customers].all()
            and np.isinf(rules.prizes[customers]).all()
            and not (rules.sites or rules.pickups.any() or rules.release[customers].any()),
            "it has rules beyond one capacity and time windows; use epose solve",
        )
        times = {
            "opens": np.where(customers, rules.opens, vehicle.earliest),
            "closes": np.where(customers, rules.closes, vehicle.latest),
            "service": rules.service,
        }
        return Arrays(
            coords=instance.plane(),
            demand=rules.deliveries[:, 0] * customers,
            capacity=np.array(min(vehicle.capacity[0], rules.deliveries.sum() + 1)),
            **{name: time / rules.pace for name, time in times.items()},
        ).map(lambda field: field[None])

    def start(self, batch: Batch, anchor: Tensor) -> State:
        return super().start(batch, anchor).replace(clock=batch.opens.gather(1, anchor))

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        arrival = state.clock + batch.legs(torch.stack([state.current, action], dim=-1))[..., 0]
        leaving = arrival.maximum(batch.opens.gather(1, action)) + batch.service.gather(1, action)
        clock = torch.where(action == 0, batch.opens[:, :1], leaving)
        return super().step(batch, state, action).replace(clock=clock)

    def servable(self, batch: Batch, state: State) -> Tensor:
        # `accept` has made sure that a fresh vehicle reaches everyone, and all can get home.
        clock = torch.where(state.current == 0, -torch.inf, state.clock * (1 + _MARGIN) + _MARGIN)
        arrivals = batch.lengths_from(state.current).add_(clock[..., None])
        return super().servable(batch, state).mul_(arrivals.le_(batch.closes[:, None]))

    def remaining_figures(self, survey: Survey, state: State) -> list[Tensor]:
        """A vehicle is worth more, the earlier it is and the more customers it can still reach."""
        day_left = 1 - state.clock / survey.batch.closes[:, :1]
        reachable = self.servable(survey.batch, state).sum(-1).log1p_()
        units = survey.spacing, survey.way_home(state)
        own = [unit * worth for unit in units for worth in (day_left, reachable)]
        return [*super().remaining_figures(survey, state), *own]

    def node_features(self, batch: Batch) -> Tensor:
        day = batch.closes[:, :1]
        times = [4 * batch.opens / day - 2, 4 * batch.closes / day - 2, 10 * batch.service / day]
        return torch.cat([super().node_features(batch), torch.stack(times, dim=-1)], dim=-1)

    def state_features(self, batch: Batch, state: State) -> Tensor:
        return (4 * state.clock / batch.closes[:, :1] - 2)[..., None]

    def nearness(self, batch: Batch, lengths: Tensor) -> Tensor:
        ready = (batch.opens + batch.service)[..., None]
        waiting = (batch.opens[:, None] - ready - lengths).clamp_(min=0)
        nearness = lengths.add(waiting, alpha=_WAITING_WEIGHT)
        nearness[:, 0] = _WAITING_WEIGHT * waiting[:, 0]  # a route may as well start far away
        return nearness

    def choice_features(self, batch: Batch, state: State, choices: Tensor) -> list[Tensor]:
        table = torch.stack([*batch.coords.unbind(-1), batch.opens, batch.closes, batch.service])
        nodes = torch.cat([state.current[None], state.anchor[None], choices])
        x, y, *times = take_columns(table[:, :, None], nodes)
        opens, closes, service = (time[2:] for time in times)  # each (K, B, S)
        lengths = torch.hypot(x[:, None] - x[2:], y[:, None] - y[2:])  # (2 + K, K, B, S)
        step, home, between = lengths[0], lengths[1], lengths[2:]
        day, is_customer = batch.closes[:, :1], choices != 0

        arrival = state.clock + step
        start = arrival.maximum(opens)
        leaving = torch.where(is_customer, start + service, day)
        # Whether choice a, on the first axis, leaves time for choice b, on the second.
        precedes = (leaving[:, None] + between <= closes) & (choices[:, None] != choices)
        detours = step[:, None] + between - step
        # What a would save, against a trip of its own, by being served on the way to b.
        passed_over = (precedes * (2 * home[:, None] - detours) * fading(detours, 0.3)).amax(0)
        waits = (opens - leaving[:, None] - between).clamp_(min=0)
        onward = precedes * is_customer * fading(between + _WAITING_WEIGHT * waits, 0.3)
        own = [
            (start - arrival + 0.1).log_() + 1,
            (closes - arrival).clamp_(0, 0.4) * 5 - 1,
            (leaving - leaving.amin(0) + 0.1).log_() + 1,
            4 * (day - leaving - home) / day - 1.5,
            2 * passed_over,
            3 * onward.amax(1),
            3 * precedes.float().mean(1) - 1,
            3 * (home - step + step[:1]) - 1,  # the saving against going home first
        ]
        shared = self.state_features(batch, state).permute(2, 0, 1)[:, None]
        return [*super().choice_features(batch, state, choices), torch.stack(own), shared]

    def pending_kernels(
        self, batch: Batch, nodes: Tensor, distances: Tensor, radii: Tensor
    ) -> list[Tensor]:
        """How well the pending customers could follow a node, and how well precede it."""
        lengths, ready = batch.lengths_from(nodes), batch.opens + batch.service
        own_opens, own_closes, own_ready = (
            time.gather(1, nodes)[..., None] for time in (batch.opens, batch.closes, ready)
        )
        kernels = []
        for arrival, opens, closes in (
            (own_ready + lengths, batch.opens[:, None], batch.closes[:, None]),
            (ready[:, None] + lengths, own_opens, own_closes),
        ):
            stretch = 1 + _WAITING_WEIGHT * (opens - arrival).clamp_(min=0) / (lengths + 1e-6)
            kernels += [fading(distances * stretch, s) * (arrival <= closes) for s in (0.8, 2.5)]
        return [*super().pending_kernels(batch, nodes, distances, radii), *kernels]

    def instance(self, one: Arrays) -> NodeInstance:
        slack = _MARGIN / 10 * one.closes[0]  # for files that were written in float32
        return from_coordinates(
            one.coords,
            one.demand / vars(one).get("load_scale", 1),
            capacity=one.capacity / vars(one).get("load_scale", 1),
            windows=np.column_stack([one.opens, one.closes + slack]),
            service_times=one.service,
        )


def _radii(arrays: Arrays) -> np.ndarray:
    return np.linalg.norm(arrays.coords - arrays.coords[:, :1], axis=-1)


def _with_windows(arrays: Arrays, random: np.random.Generator) -> Arrays:
    """The windows of Liu et al. 2024, which RL4CO's multi-task generator follows too."""
    draws = random.random((arrays.size, arrays.nodes, 3))
    service, width = 0.15 + 0.03 * draws[..., 0], 0.18 + 0.02 * draws[..., 1]
    radii = _radii(arrays)
    opens = radii + draws[..., 2] * (HORIZON - service - width - 2 * radii)
    closes = opens + width
    opens[:, 0], closes[:, 0], service[:, 0] = 0, HORIZON, 0
    return arrays.replace(opens=opens, closes=closes, service=service)


def _varied_windows(radii: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Opening, closing and service times over the range of Solomon's and similar instances."""
    day = (2 * radii.max() + 0.3) * np.exp(random.uniform(np.log(1.2), np.log(20)))
    service = np.full_like(radii, random.uniform(0, 0.08) ** 2 / 0.08 * (day - 2 * radii.max()))
    width = day * np.exp(random.uniform(np.log(0.02), np.log(0.5)))
    has_window = random.random(len(radii)) < random.choice((0.25, 0.5, 0.75, 1, 1, 1))
    halves = np.where(has_window, width / 2 * random.uniform(0.7, 1.3, len(radii)), day)
    service[0], halves[0] = 0, day
    latest = day - service - radii
    middles = random.uniform(radii, latest)
    return (middles - halves).clip(min=0), np.minimum(middles + halves, latest), service
