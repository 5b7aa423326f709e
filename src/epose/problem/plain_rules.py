"""A textbook instance in the terms of `Rules`, so that one piece of code can serve both."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from epose.errors import require
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.rules import Rules, VehicleType

AnyInstance = TypeVar("AnyInstance", NodeInstance, ArcInstance)


def balanced(instance: AnyInstance) -> AnyInstance:
    """The instance whose longest route is kept least."""
    require(
        instance.problem in ("cvrp", "carp"),
        f"--balance is for fleets that serve each stop once, not for a {instance.problem}",
    )
    return replace(instance, rules=replace(rules_of(instance), balance=True))


def rules_of(instance: Instance) -> Rules:
    """The instance's own rules, or else those that its capacity and limits amount to."""
    if instance.rules is not None:
        return instance.rules
    loads, limit = instance.loads, instance.max_length or math.inf
    if isinstance(instance, ArcInstance):
        service, fixed_cost = instance.service_cost, instance.dumping_cost
    else:
        service, fixed_cost = instance.service_times, 0.0
    # Service times count towards a textbook length limit, which makes it one on duration.
    is_timed = not isinstance(instance, ArcInstance) and service.any()
    vehicle = VehicleType(
        count=min(instance.vehicles or instance.size, instance.size) or 1,
        start=instance.depot,
        end=instance.depot,
        capacity=(loads.capacity,),
        max_duration=limit if is_timed else math.inf,
        max_length=math.inf if is_timed else limit,
        fixed_cost=fixed_cost,
    )
    jobs = len(loads.demand)
    return Rules(
        vehicles=(vehicle,),
        deliveries=loads.demand[:, None],
        pickups=np.zeros((jobs, 1), np.int64),
        load_scales=(loads.scale,),
        load_names=("demand",),
        service=service,
        opens=np.zeros(jobs),
        closes=np.full(jobs, np.inf),
        release=np.zeros(jobs),
        prizes=np.full(jobs, np.inf),
        allowed=np.ones((1, jobs), bool),
    )
