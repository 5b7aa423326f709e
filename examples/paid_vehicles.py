"""A CVRP with an objective of its own: the length, plus a fee for each vehicle that leaves.

python src/train.py problem=examples/paid_vehicles.py:PaidVehicles init=pretrained/cvrp
"""

from epose.envs import CvrpEnv


class PaidVehicles(CvrpEnv):
    fee = 1.0

    def leg_costs(self, batch, tours):
        """Training, validation and tests all minimise the sum of these."""
        leaves_depot = (tours[..., :-1] == 0) & (tours[..., 1:] != 0)
        return batch.legs(tours) + self.fee * leaves_depot
