"""Makes a finished experiment the example that the Experiments tab shows, and adds its votes to its cases.

    tripdemo tune examples/reply_critics.py:workflow examples/replies.csv --good 4 --concurrency 1
    python scripts/ship_experiment.py RESULTS.jsonl

The first command takes 20 minutes on two idle cores, and leaves its results in TRIPDEMO_HOME/experiments.
"""

import csv
import sys
from pathlib import Path

from tripdemo.evals.experiment import Experiment, load

ROOT = Path(__file__).parents[1]
CASES, SHIPPED = ROOT / "examples/replies.csv", ROOT / "tripdemo/evals/example.jsonl"
ABOUT = (
    "The replies are model-written, and their labels, from 1 to 5, are model-labelled. The votes are real: "
    "three judges count words, small is SmolLM2-360M and large is SmolLM3-3B, run on two cores."
)

made = load(Path(sys.argv[1]))
# Its runs and the stamps of its files belong to the machine that made it.
trials = {key: trial.model_copy(update={"run_id": None}) for key, trial in made.found.items()}
design = made.design.model_copy(update={"about": ABOUT, "workflow": "a chat reply"})
Experiment(SHIPPED, design, trials).save()

with CASES.open(encoding="utf-8", newline="") as file:
    rows = list(csv.DictReader(file))
for row, (_, trial) in zip(rows, made.trials("judges"), strict=True):
    row |= {judge: f"{trial.votes[judge]:.4f}".rstrip("0").rstrip(".") for judge in design.panel.judges}
with CASES.open("w", encoding="utf-8", newline="") as file:
    writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
