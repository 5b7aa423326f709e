"""The modules under a user's own Trainer."""

from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from support import ROOT, TINY_TRAINING

import epose
from epose.datamodules import RoutingDataModule
from epose.lit_models import AttentionModel, Epose, Pomo, TrackingLogger
from epose.lit_models.config import train_settings
from epose.lit_models.run_settings import TrainSettings
from epose.lit_models.training import train
from epose.tracking import History

pytestmark = pytest.mark.filterwarnings("ignore")
QUIET = {"accelerator": "cpu", "enable_progress_bar": False, "enable_model_summary": False}
SMALL = {"width": 16, "feed_forward": 16}


def model_and_data(problem="tsp", rule=Epose, **settings):
    torch.manual_seed(0)
    model = rule(
        problem, SMALL, **{"rollouts": 6, "fresh_updates": 2, "replay_updates": 1} | settings
    )
    sizes = {"size": 8, "batch_size": 4, "validation_count": 5, "test_count": 3, "epoch_steps": 2}
    return model, RoutingDataModule(problem, **sizes)


def test_the_settings_classes_have_the_defaults_of_conf(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    assert train_settings() == TrainSettings()
    for group in ("data", "policy", "model", "trainer"):
        listed = yaml.safe_load((ROOT / "conf" / group / "default.yaml").read_text())
        assert listed.keys() == TrainSettings().as_config()[group].keys()


@pytest.mark.parametrize("budget", [{"max_steps": 4}, {"max_epochs": 2}])
def test_a_plain_trainer_trains_what_the_command_trains(budget):
    history = History()
    folder = train([*TINY_TRAINING, "trainer.max_steps=4"], [history])
    model, data = model_and_data()
    Trainer(**budget, **QUIET).fit(model, data)
    expected = torch.load(folder / "checkpoints" / "last.ckpt")["state_dict"]
    torch.testing.assert_close(model.state_dict(), expected, rtol=0, atol=0)
    assert [record["step"] for record in history.records] == [1, 2, 3, 4, 4]


def test_lightnings_callbacks_loggers_and_stages_work():
    (model, data), history = model_and_data("cvrp"), History()
    best = ModelCheckpoint(monitor="val_length")
    callbacks = [EarlyStopping("val_length", 99, patience=1), best, LearningRateMonitor("step")]
    loggers = [CSVLogger("logs"), TrackingLogger([history])]
    trainer = Trainer(
        max_steps=50,
        callbacks=callbacks,
        logger=loggers,
        log_every_n_steps=1,
        profiler="simple",
        **QUIET,
    )
    trainer.fit(model, data)
    assert trainer.global_step == 4
    assert "val_length" in next(Path("logs").rglob("metrics.csv")).read_text()
    rates = [record["lr-Soap/policy"] for record in history.records if "lr-Soap/policy" in record]
    assert rates[:2] == pytest.approx(
        [3e-3 / 5, 3e-3 * 2 / 5 * (1 - 0.97 / 50) / (1 + 1 / 25) ** 0.5]
    )

    loaded = Epose.load_from_checkpoint(best.best_model_path)
    assert loaded.learning.rollouts == 6
    (validated,) = trainer.validate(loaded, data, verbose=False)
    assert validated["val_length"] == pytest.approx(float(best.best_model_score))
    (tested,), (found,) = trainer.test(loaded, data, verbose=False), trainer.predict(loaded, data)
    assert tested["test_length"] == pytest.approx(found.costs.mean())
    assert len(found.walks) == 3


@pytest.mark.parametrize("rule", [Epose, Pomo, AttentionModel])
def test_every_rule_passes_a_fast_dev_run_on_a_users_own_loader(rule):
    model = rule("cvrp", SMALL)
    batches = [model.env.generate(np.random.default_rng(0), 6, 4, "uniform").batch()]
    loader = torch.utils.data.DataLoader(batches, batch_size=None)
    trainer = Trainer(fast_dev_run=True, **QUIET)
    trainer.fit(model, loader, loader)
    assert trainer.callback_metrics["val_length"] > 1


def test_resuming_under_a_plain_trainer_is_exact():
    whole, data = model_and_data()
    saver = ModelCheckpoint("saved", "{step}", save_top_k=-1)
    Trainer(max_steps=5, callbacks=[saver], **QUIET).fit(whole, data)
    resumed, data = model_and_data()
    Trainer(max_steps=5, **QUIET).fit(resumed, data, ckpt_path="saved/step=2.ckpt")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_the_shipped_weights_load_as_a_module():
    model = Epose.load_from_checkpoint("pretrained/tsp", learning_rate=1e-4)
    data = RoutingDataModule(size=20, validation_count=8)
    assert Trainer(**QUIET).validate(model, data, verbose=False)[0]["val_gap_percent"] < 4
    with pytest.raises(epose.InputError, match="for tsp, but the data is cvrp"):
        Trainer(**QUIET).validate(model, RoutingDataModule("cvrp"))


def test_weights_are_not_stale_between_updates_where_autocast_caches_them():
    class Watched(Epose):
        def descend(self, *arguments, **options):
            super().descend(*arguments, **options)
            layer, ones = self.policy.encoder.embed, torch.ones(1, 7)
            expected = torch.nn.functional.linear(ones, layer.weight.clone(), layer.bias.clone())
            assert torch.equal(layer(ones), expected)

        def training_step(self, batch):
            with torch.autocast("cpu", cache_enabled=True):
                super().training_step(batch)

    model, data = model_and_data(rule=Watched, learning_rate=0.1)
    Trainer(fast_dev_run=True, **QUIET).fit(model, data)
    assert model.instances == 4
