"""The search finds the optimum of small problems under any mix of rules."""

import pytest
from brute_force import FEATURES, random_problem
from hypothesis import given, settings
from hypothesis import strategies as st
from support import seeds

import epose

ITERATIONS = 3000


def solved(problem):
    """As `Problem.optimum` gives it."""
    if isinstance(problem.instance, epose.InputError):
        return None
    try:
        result = epose.solve(problem.instance, iterations=ITERATIONS)
    except epose.NoSolutionFound as error:
        result = error.result
    if any(left.required for left in result.solution.unserved):
        return None
    longest = max((route.duration for route in result.routes), default=0)
    return longest * problem.keywords["balance"], result.cost


@pytest.mark.parametrize(("has_edges", "jobs"), [(False, 4), (True, 3)], ids=["stops", "streets"])
@settings(max_examples=2 * settings().max_examples // 3)
@given(seed=seeds, features=st.sets(st.sampled_from(FEATURES), min_size=2, max_size=10))
def test_search_finds_the_optimum(seed, features, has_edges, jobs):
    problem = random_problem(seed, features, has_edges, jobs)
    assert solved(problem) == problem.optimum()


def test_instances_from_arrays_can_be_compared():
    instances = [epose.from_coordinates([(0, 0), (far, 0)], speed=1) for far in (1, 2)]
    rows = epose.compare(instances, "out", methods=["search"], runs=1, iterations=5, jobs=1)
    assert [(row.instance, row.best) for row in rows] == [("stops", 2), ("stops-2", 4)]
