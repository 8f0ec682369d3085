"""Whether a kill at any moment is harmless: kills.py WORK [KILLS [COMMAND...]]

Each command is killed at random moments of its run. What it left must open, and a rerun must end as a clean run does.
"""

import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from speed import ADSME

import adsme_tf
from adsme_tf.model_folder import digest


def events(folder: Path) -> object:
    return [(folder / name).read_bytes() for name in ("events.csv", "report.html")], len(
        list(folder.glob("report/*/*"))
    )


def blocks(folder: Path) -> object:
    return digest({c.clip.name: [piece.blocks for piece in c.pieces()] for c in adsme_tf.open_cache(folder).clips})


def read_through(_: str, item: h5py.Dataset | h5py.Group) -> None:
    if isinstance(item, h5py.Dataset):
        np.asarray(item)


def check_whole(folder: Path) -> None:
    for path in (path for path in folder.rglob("*") if not path.name.startswith(".draft")):
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".h5":
            with h5py.File(path) as file:
                file.visititems(read_through)


def survive(arguments: list[object], out: Path, outcome: Callable[[Path], object], kills: int) -> None:
    command = [*ADSME, *map(str, arguments), "--out", str(out)]

    def run(kill_after: float | None = None) -> bool:
        try:
            subprocess.run(command, timeout=kill_after, capture_output=True, check=True)
        except subprocess.TimeoutExpired:
            return False
        return True

    shutil.rmtree(out, ignore_errors=True)
    began = time.perf_counter()
    run()
    seconds, clean, moments, killed = time.perf_counter() - began, outcome(out), random.Random(0), 0
    while killed < kills:
        shutil.rmtree(out)
        killed += not run(moments.uniform(0.1, 1) * seconds)
        check_whole(out)
        run()
        assert outcome(out) == clean
    print(
        f"{arguments[0]}: killed {killed} times; nothing was damaged, and each rerun gave the same result", flush=True
    )


if __name__ == "__main__":
    work = Path(sys.argv[1])
    source = adsme_tf.synthesize(work / "stand-in", "manifest", subjects=3, clips=2)
    cache = adsme_tf.prepare(source, work / "cache").folder
    short = ["--quick", "--set", "steps=10", "--set", "recurrent_epochs=0"]
    trials: dict[str, tuple[list[object], Callable[[Path], object]]] = {
        "spot": ([source / "videos"], events),
        "prepare": ([source], blocks),
        "train": ([cache, *short], lambda folder: adsme_tf.Spotter.load(folder).identity),
    }
    for name in sys.argv[3:] or trials:
        survive([name, *trials[name][0]], work / name, trials[name][1], int(sys.argv[2]) if sys.argv[2:] else 20)
