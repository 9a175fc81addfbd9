"""Each update's figures: a line of metrics.jsonl, and the same in TensorBoard."""

import json
from pathlib import Path
from typing import Any, Self

from torch.utils.tensorboard import SummaryWriter

from gopoo_env._files import PathLike, read_text, write_atomically
from gopoo_env.training.runs.folder import RunFolder

METRICS_FORMAT = 1
MAX_METRICS_BYTES = 2**30
EVAL_WIN_RATE, EVAL_GAMES = "eval_win_rate/", "eval_games/"  # each comes before an agent's name

Metrics = dict[str, float]


def read_metrics(run: PathLike) -> list[Metrics]:
    """Reads a run's `metrics.jsonl`. A last line that was cut short is left out.

    Args:
        run: The run's folder, or the file itself.

    Returns:
        A dict of figures for each update.

    Raises:
        ValueError: If the file is missing or damaged, or has a newer format.
    """
    path = RunFolder(run).metrics if Path(run).is_dir() else run
    *whole, _ = read_text(path, MAX_METRICS_BYTES, "metrics file").split("\n")
    lines = []
    for number, text in enumerate(whole, 1):
        try:
            lines.append(line := json.loads(text))
            found = line["format"]
        except (ValueError, TypeError, KeyError):
            raise ValueError(f"line {number} of {path} is damaged") from None
        if found != METRICS_FORMAT:
            raise ValueError(f"{path} has format {found}, not {METRICS_FORMAT}: upgrade gopoo-env")
    return lines


class MetricsLog:
    """It goes on from a checkpoint: what was logged after that is dropped, as that work was."""

    def __init__(self, folder: RunFolder, updates: int, steps: int) -> None:
        earlier = read_metrics(folder.path) if folder.metrics.exists() else []
        kept = (json.dumps(line) + "\n" for line in earlier if line["update"] <= updates)
        write_atomically(folder.metrics, "".join(kept))
        self._file = open(folder.metrics, "a", encoding="utf-8", newline="")  # noqa: SIM115
        self._board = SummaryWriter(folder.tensorboard, purge_step=steps + 1 if steps else None)

    def add(self, update: int, steps: int, seconds: float, figures: Metrics) -> Metrics:
        figures = figures | {"steps_per_second": steps / seconds}
        for name, figure in figures.items():
            self._board.add_scalar(name, figure, steps)
        line = {"format": METRICS_FORMAT, "update": update, "steps": steps, "seconds": seconds}
        self._file.write(json.dumps(line | figures) + "\n")
        self._file.flush()
        return line | figures

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._board.close()
        self._file.close()
