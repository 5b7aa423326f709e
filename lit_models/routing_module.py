"""What all learning rules share: the policy, rollouts, the optimiser, validation and testing."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Generator, Tensor, nn

from epose.datamodules.data_module import RoutingDataModule, seed_or_global
from epose.datamodules.instance_sets import Group, InstanceSet
from epose.envs import Batch, Env, State, env_named
from epose.errors import EposeError, require
from epose.lit_models.gaps import cost_figures, cost_sums
from epose.lit_models.model_settings import ModelSettings
from epose.lit_models.replay import Experience
from epose.lit_models.run_settings import PRECISIONS
from epose.lit_models.scheduled_module import Figures, ScheduledModule
from epose.lit_models.soap import Soap
from epose.policy.array_solving import Found, found_on
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.decoder import Encoding
from epose.policy.migration import FORMAT, upgrade
from epose.policy.network import Policy
from epose.policy.policy_settings import PolicySettings
from epose.policy.rollout import roll_out

_SHOWN = ("train_length", "val_length", "val_gap_percent")


class RoutingModule(ScheduledModule):
    """A learning rule implements `learn`. One step is one batch, however many updates it takes.

    `policy` and `learning` hold the settings of conf/policy and conf/model. `decode` is the
    strategy of `test` and `predict`; validation is greedy.
    """

    name: ClassVar[str]  # the class's own name, unless it sets one
    defaults: ClassVar[dict[str, Any]] = {}  # where this rule's differ from conf/model

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __init__(
        self,
        problem: str | Env = "tsp",
        policy: PolicySettings | Mapping[str, Any] | None = None,
        seed: int | None = None,
        decode: str = "greedy",
        **learning: Any,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.env, self.seed, self.decode = env_named(problem), seed_or_global(seed), decode
        learning["rule"] = self.name
        self.learning = ModelSettings(**self.defaults | learning)
        shape = policy if isinstance(policy, PolicySettings) else PolicySettings(**policy or {})
        self.policy = Policy(self.env, shape)
        self.run_config: dict[str, Any] = {}  # the rest of `epose train`'s settings
        own = {"problem": self.env.name, "policy": asdict(shape), "seed": self.seed}
        self.save_hyperparameters(own | asdict(self.learning))
        self._sums = np.zeros(4)

    def learn(self, batch: Batch) -> Figures:
        """Update the policy through `descend`, and return the figures to log."""
        raise NotImplementedError

    def start_from(self, policy: Policy) -> None:
        """Take over its weights. Only split deliveries have some that the CVRP lacks."""
        self.policy.load_state_dict(policy.network_weights(), strict=False)

    def parameter_groups(self) -> dict[str, tuple[list[nn.Parameter], float]]:
        """By name, the parameters and their peak rate."""
        quick: list[nn.Parameter] = []
        steady: list[nn.Parameter] = []
        for name, parameter in self._policy_parameters.items():
            is_quick = name.startswith(("decoder.local.", "decoder.logit_slope"))
            (quick if is_quick else steady).append(parameter)
        rate = self.learning.learning_rate
        return {"policy": (steady, rate), "local": (quick, rate * self.learning.local_rate_factor)}

    def step_generator(self) -> Generator:
        """Noise that depends on (seed, rank, step) alone, so it needs no saving."""
        key = np.random.SeedSequence([self.seed, self.global_rank, self.global_step])
        return Generator(self.device).manual_seed(int(key.generate_state(1)[0]))

    def collect(self, batch: Batch, generator: Generator) -> Experience:
        """Sample `rollouts` walks on each instance."""
        count = self.learning.rollouts or batch.nodes - self.env.has_depot
        if self.learning.distinct_starts:
            starts = self.env.start_nodes(batch)
            first = starts[:, torch.arange(count, device=self.device) % starts.shape[1]]
        else:
            first = self.env.default_first(batch)[:, None].expand(-1, count)
        states: list[State] = []
        walks, log_probs = roll_out(self.policy, batch, first, generator, states)
        return Experience(batch, walks, log_probs, State.join(states), torch.zeros_like(log_probs))

    def log_policy(self, encoding: Encoding, states: State) -> tuple[Tensor, Tensor]:
        """Log-probabilities (B, S, N) and the number of feasible actions (B, S)."""
        mask = self.env.mask(encoding.batch, states)
        log_probs = self.policy.logits(encoding, states, mask).log_softmax(-1)
        # A probability of e^-40 counts for nothing, and exp is slow on far smaller ones.
        return log_probs.clamp(min=-40), mask.sum(-1)

    def descend(self, loss: Tensor, ends_step: bool = True) -> None:
        """One update. Under DDP, `loss` must reach every trainable parameter."""
        wrapped: Any = self.optimizers()
        wrapped.optimizer.zero_grad()
        self.manual_backward(loss)
        limit = self.learning.max_grad_norm
        norm = nn.utils.clip_grad_norm_(self._policy_parameters.values(), limit, foreach=True)
        if ends_step and not norm.isfinite():  # asking makes a GPU wait, and NaN lasts until then
            raise EposeError(
                f"training diverged at step {self.global_step}; lower model.learning_rate"
            )
        # Lightning counts the steps of its wrapper, so only a batch's last update goes through it.
        (wrapped if ends_step else wrapped.optimizer).step()

    # Lightning's hooks

    def setup(self, stage: str) -> None:
        precision, data = self.trainer.precision, getattr(self.trainer, "datamodule", None)
        require(precision in PRECISIONS, f"precision={precision}: use {' or '.join(PRECISIONS)}")
        if isinstance(data, RoutingDataModule):
            # An objective of one's own may well run on its parent's instances.
            same = vars(data.env.example).keys() == vars(self.env.example).keys()
            same &= isinstance(self.env, type(data.env)) or isinstance(data.env, type(self.env))
            require(same, f"the model is for {self.env.name}, but the data is {data.env.name}")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        named = self.parameter_groups()
        self.peak_rates = [rate for _, rate in named.values()]
        groups = [{"params": p, "name": name, "lr": rate} for name, (p, rate) in named.items()]
        kind = Soap if self.learning.optimizer == "soap" else torch.optim.Adam
        optimizer = kind(groups, betas=(0.8, 0.99), fused=True)
        if isinstance(optimizer, Soap):
            optimizer.is_distributed = self.trainer.world_size > 1
        return optimizer

    def on_progress(self) -> None:
        warm_up = min(1.0, (self.global_step + 1) / 5)
        decay = 1 - (1 - self.learning.final_rate_factor) * self.progress
        # Rates that suit the first steps would, in a long run, leave most of the units dead.
        decay /= (1 + self.global_step / (self.learning.rate_steps or math.inf)) ** 0.5
        groups = self.trainer.optimizers[0].param_groups
        for group, peak_rate in zip(groups, self.peak_rates, strict=True):
            group["lr"] = peak_rate * warm_up * decay

    def training_step(self, batch: Batch) -> None:
        with _training_arithmetic():
            figures = self.learn(batch)
        self.instances += batch.size * self.trainer.world_size
        self._log_record(self.advance(figures))

    def on_validation_start(self) -> None:
        if self.trainer.world_size > 1:  # batch norm's statistics are each rank's own
            for buffer in self.policy.buffers():
                torch.distributed.broadcast(buffer, src=0)

    def validation_step(self, instances: InstanceSet | Batch) -> None:
        self._measure(instances, "greedy")

    def on_validation_epoch_end(self) -> None:
        is_fitting = self.trainer.state.fn == "fit" and not self.trainer.sanity_checking
        moment = self.advance({}) if is_fitting else {}
        self._log_record(moment | self._measured("val"), sync_dist=True)

    def test_step(self, instances: InstanceSet | Batch) -> None:
        self._measure(instances, self.decode)

    def on_test_epoch_end(self) -> None:
        self._log_record(self._measured("test"), sync_dist=True)

    def predict_step(self, instances: InstanceSet | Batch) -> Found:
        (group,) = _groups(instances)
        found = found_on(self.policy, group.arrays, self.decode, seed=self.seed)
        return found._replace(costs=group.costs(self.env, torch.tensor(found.walks)))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        config = {"problem": self.env.name, "seed": self.seed}
        config |= {"policy": asdict(self.policy.settings), "model": asdict(self.learning)}
        if isinstance(data := getattr(self.trainer, "datamodule", None), RoutingDataModule):
            config["data"] = asdict(data.settings)
        checkpoint.update(format=FORMAT, config=self.run_config | config)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        upgrade(checkpoint)
        super().on_load_checkpoint(checkpoint)

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls, checkpoint_path: str | Path, map_location: Any = None, **changes: Any
    ) -> Self:
        """From any epose checkpoint, such as `pretrained/tsp`. Nothing in it is run as code."""
        checkpoint = read_checkpoint(checkpoint_path, changes.get("problem"))
        config, strict = checkpoint["config"], changes.pop("strict", False)
        changes.pop("weights_only", None)
        arguments = {key: config[key] for key in ("problem", "policy", "seed")}
        if config["model"]["rule"] == cls.name:
            known = {field.name for field in fields(ModelSettings)} | {*arguments, "_instantiator"}
            own = {
                k: v for k, v in checkpoint.get("hyper_parameters", {}).items() if k not in known
            }
            arguments |= config["model"] | own
        module = cls(**arguments | changes)
        module.start_from(load_policy(checkpoint, module.env))
        module.load_state_dict(checkpoint["state_dict"], strict=strict)
        return module.to(map_location or "cpu")

    @property
    def _policy_parameters(self) -> dict[str, nn.Parameter]:
        """The decoder's own come first: saved optimisers and seeded runs rest on the order."""
        own = dict(self.policy.decoder.named_parameters("decoder", recurse=False))
        return own | dict(self.policy.named_parameters())

    def _measure(self, instances: InstanceSet | Batch, strategy: str) -> None:
        for group in _groups(instances):
            costs = group.costs(self.env, group.walks(self.policy, strategy, seed=self.seed))
            self._sums += cost_sums(costs, group.references)

    def _measured(self, stage: str) -> dict[str, float]:
        """Exact across any number of ranks."""
        own, self._sums = torch.tensor(self._sums, device=self.device), np.zeros(4)
        figures = cost_figures(self.trainer.strategy.reduce(own, reduce_op="sum").cpu().numpy())
        named = {"length": figures["mean_length"], "gap_percent": figures["gap_percent"]}
        return {f"{stage}_{name}": value for name, value in named.items() if value is not None}

    def _log_record(self, record: dict[str, float], sync_dist: bool = False) -> None:
        for name, value in record.items():
            self.log(name, value, prog_bar=name in _SHOWN, sync_dist=sync_dist, batch_size=1)


def _groups(instances: InstanceSet | Batch) -> list[Group]:
    return [Group.of(instances.arrays(), "")] if isinstance(instances, Batch) else instances.groups


@contextmanager
def _training_arithmetic() -> Iterator[None]:
    caches = torch.is_autocast_cache_enabled()
    # Autocast would reuse its copies of the weights from before this step's earlier updates.
    torch.set_autocast_cache_enabled(False)
    torch.set_flush_denormal(True)  # sharp attention breeds them, and CPUs crawl through them
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_autocast_cache_enabled(caches)
