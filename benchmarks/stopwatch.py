"""Run one command of the interface benchmark, and time the library's calls inside it.

    python benchmarks/stopwatch.py times.json wall|cpu COMMAND...

So one run measures both the command and what a Python program would call.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

FIRST_PLAN = "until the first plan"
# By subcommand: what it calls, and the name of that step.
_CALLS = {
    "solve": {
        "epose.api:read": "epose.read",
        "epose.api:solve": "epose.solve",
        "epose.api:Result.save": "save",
        "epose.api:Result.plot": "plot",
    },
    "check": {"epose.formats.reports.verdicts:judge_files": "epose.check"},
    "compare": {"epose.api:compare": "epose.compare"},
    "train": {"epose.lit_models.training:train": "train()"},
    "test": {"epose.lit_models.evaluation:evaluate": "evaluate()"},
}


class Stopwatch:
    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.seconds: dict[str, float] = {}

    def time(self, step: str, function: Callable, /, *arguments: Any, **keywords: Any) -> Any:
        before = time.perf_counter()
        try:
            return function(*arguments, **keywords)
        finally:
            self.seconds[step] = time.perf_counter() - before

    def watch(self, target: str, step: str) -> None:
        """From now on, time the function that `target` names as module:attribute."""
        owner, name = re.split(r"[.:](?=\w+$)", target)
        function = resolve_name(target)

        def timed(*arguments: Any, **keywords: Any) -> Any:
            suffix = f" {arguments[1].suffix}" if step in ("save", "plot") else ""
            if step == "epose.solve":
                keywords["callbacks"].append(self._first_plan_callback())
            return self.time(step + suffix, function, *arguments, **keywords)

        setattr(resolve_name(owner), name, timed)

    def _first_plan_callback(self) -> Any:
        from epose.tracking import Callback

        seconds, started = self.seconds, self.started

        class FirstPlan(Callback):
            def on_record(self, record: dict[str, float]) -> None:
                if "best" in record:
                    seconds.setdefault(FIRST_PLAN, time.perf_counter() - started)

        return FirstPlan()


def run(watch: Stopwatch, words: list[str]) -> None:
    if words[0] == "python":
        resolve_name(f"python_calls:{words[1]}")(watch, *words[2:])
        return
    from epose.cli import app, main

    @app.callback()  # so that these modules load as late as the command would load them
    def watch_calls() -> None:
        for target, step in _CALLS.get(words[0], {}).items():
            watch.watch(target, step)

    main(words)


def _peak_megabytes() -> int:
    """Not ru_maxrss, which starts at the parent's peak."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def _has_compiled() -> bool:
    modules = [module for name, module in sys.modules.items() if name.startswith("epose.")]
    values = (value for module in modules for value in vars(module).values())
    return any(type(v).__name__ == "CPUDispatcher" and v.stats.cache_misses for v in values)


if __name__ == "__main__":
    out, clock, *command = sys.argv[1:]
    if clock == "cpu":
        time.perf_counter = time.process_time  # epose's time limits follow it too
    stopwatch = Stopwatch()
    try:
        run(stopwatch, command)
    finally:
        found = {"steps": stopwatch.seconds, "peak": _peak_megabytes(), "compiled": _has_compiled()}
        Path(out).write_text(json.dumps(found))
