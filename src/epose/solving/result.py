"""What `epose.solve` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from epose.formats.reports.solution_files import PLOT_SUFFIXES, check_output, write_solution
from epose.problem.instance import Instance
from epose.problem.solution import Route, Solution, Unserved
from epose.system.files import as_path
from epose.system.run_folders import claim_folder
from epose.tracking import Record


@dataclass(frozen=True)
class Result:
    """A checked solution, and how it was found."""

    instance: Instance = field(repr=False)
    solution: Solution
    history: list[Record] = field(repr=False)
    method: str
    seed: int
    seconds: float
    interrupted: bool = False

    @property
    def cost(self) -> int | float:
        assert self.solution.cost is not None
        return self.solution.cost

    @property
    def routes(self) -> list[Route]:
        return self.solution.routes

    @property
    def unserved(self) -> list[Unserved]:
        return self.solution.unserved

    @property
    def run(self) -> dict[str, Any]:
        return {
            "instance": self.instance.name,
            "method": self.method,
            "seed": self.seed,
            "iterations": self.history[-1]["step"],
            "seconds": round(self.seconds, 3),
        }

    def save(self, path: str | Path) -> None:
        """Write .xlsx, .html driver sheets, .json, .csv, .sol, .tour, .geojson or .gpx."""
        write_solution(self.instance, self.solution, as_path(path), self.run)

    def to_frame(self) -> Any:
        """A pandas frame with the rows of every driver's sheet. `check` and `from_plan` take it."""
        from epose.formats.reports.timetables import plan_frame

        return plan_frame(self.instance, self.solution)

    def plot(self, path: str | Path | None = None, **map_options: Any) -> Path:
        """Draw the routes as .png, .svg or .pdf, or as an .html map. Returns the file's path.

        Without a path, the picture goes into a new folder under runs/.
        """
        path = as_path(path or claim_folder(None, "plot", ["routes.png"]) / "routes.png")
        check_plot(path, self.instance)
        if path.suffix.lower() == ".html":
            from epose.plots.web_map import plot_map

            plot_map(self.instance, self.solution, path, **map_options)
        else:
            from epose.plots.route_picture import plot_routes

            plot_routes(self.instance, self.solution, path)
        return path


def check_plot(path: Path, instance: Instance) -> None:
    check_output(path, PLOT_SUFFIXES, instance)
