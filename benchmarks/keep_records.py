"""Copy the solutions of a search table that beat a best known value into benchmarks/records.

python benchmarks/keep_records.py DATA runs/table
"""

import csv
import gzip
import json
import sys
from pathlib import Path

RECORDS = Path(__file__).parent / "records"

if __name__ == "__main__":
    data, table = map(Path, sys.argv[1:])
    RECORDS.mkdir(exist_ok=True)
    for row in csv.DictReader((data / "best_known.csv").read_text().splitlines()):
        saved = table / "epose" / f"{Path(row['file']).name}.json"
        solution = json.loads(saved.read_text()) if saved.exists() else None
        if solution and solution["cost"] < float(row["best_known"]):
            for route in solution["routes"]:
                route.pop("path", None)  # it follows from the edges, and is most of the size
            text = json.dumps(solution | {"best_known": float(row["best_known"])})
            name = f"{Path(row['file']).stem}.json.gz"
            (RECORDS / name).write_bytes(gzip.compress(text.encode(), mtime=0))
            print(name, solution["cost"], row["best_known"])
