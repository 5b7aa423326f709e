"""The researcher's tutorial, and the slips of a newcomer."""

import re
import shlex
from pathlib import Path

import pytest
from lightning import Callback
from support import EXAMPLES, ROOT, TINY_TRAINING

from epose.lit_models.config import train_settings
from epose.lit_models.evaluation import evaluate
from epose.lit_models.training import train


def test_the_tutorial_runs_with_fewer_steps(cli):
    Path("examples").symlink_to(EXAMPLES)
    page = (ROOT / "docs" / "first-policy.md").read_text("utf-8")
    page = re.sub(r"(?<=max_steps=)\d+", lambda steps: str(int(steps[0]) // 60), page)
    page = page.replace("data.count=100", "data.count=8")
    commands = [shlex.split(line)[1:] for line in re.findall(r"(?m)^epose .*", page)]
    runs = [cli(*words) for words in commands]
    assert [status for status, _, _ in runs] == [0] * 7
    assert re.match(r"2 steps .*gap", runs[1][1])
    assert ("Wins" in runs[4][1], "| no_replay | 2 |" in runs[6][1]) == (True, True)
    named = re.findall(r"`(runs/.*?)`", page)
    assert [Path(name).exists() for name in named] == [True] * 3


def test_a_time_may_have_units():
    times = [train_settings([f"trainer.max_time={t}"]) for t in ("1h30min", "00:01:30:00")]
    assert [settings.trainer.max_seconds for settings in times] == [5400, 5400]


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("train size=20", "did you mean data.size?"),
        ("train model.learning_rat=0.1", "did you mean model.learning_rate?"),
        ("test ckpt=run", "add /checkpoints/best.ckpt"),
        ("train --config-dir own experiment=bare", "must start with # @package _global_"),
    ],
)
def test_a_slip_gets_its_remedy(words, remedy, cli):
    for folder in ("run/checkpoints", "own/experiment"):
        Path(folder).mkdir(parents=True)
    Path("own/experiment/bare.yaml").write_text("seed: 3")
    assert remedy in cli(*words.split())[2]


def test_a_run_that_failed_at_once_leaves_its_folder_free():
    class Broken(Callback):
        def on_train_batch_start(self, *_):
            raise ZeroDivisionError

    training = [*TINY_TRAINING, "trainer.max_steps=1", "out_dir=run"]
    with pytest.raises(ZeroDivisionError):
        train(training, [Broken()])
    assert train(training) == Path("run")

    Path("own.py").write_text("def broken(*_): 1 / 0")
    testing = ["ckpt=run/checkpoints/last.ckpt", "data.count=2", "out_dir=test"]
    with pytest.raises(ZeroDivisionError):
        evaluate([*testing, "decode=own.py:broken"])
    assert evaluate(testing)[1] == Path("test")
