"""Rebuild the bundled models from normal footage: bundled_models.py FOOTAGE PORTRAITS WORK

FOOTAGE holds normal/ and a sources.csv that gives each file's person; PORTRAITS holds neutral faces. WORK takes the
animations, caches and checkpoints, and a rerun goes on from what is there.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from adsme_tf import Spotter, prepare, preset, train
from adsme_tf.cli.console import Bars
from adsme_tf.databases.source import Source
from adsme_tf.databases.splits import Split, shuffled
from adsme_tf.events import Clip
from adsme_tf.footage.writing import write_video
from adsme_tf.spotter import BUNDLED, BUNDLED_MODELS
from adsme_tf.synthesis.animator import Camera, animate
from adsme_tf.synthesis.portraits import load_portrait, portrait_files
from adsme_tf.synthesis.script import random_script

SECONDS = 10
GROUPS = 12  # the portraits count as this many people, so that they weigh about as much as the real ones


def real_clips(footage: Path) -> list[Clip]:
    with open(footage / "sources.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("normal/")]
    return [Clip(row["file"], footage / row["file"], row["person"]) for row in rows]


def animated_clips(portraits: Path, folder: Path) -> list[Clip]:
    """Each portrait behaving normally, with no event, before a camera of its own."""
    clips = []
    for seed, file in enumerate(portrait_files(portraits)):
        rng, path = np.random.default_rng(seed), folder / f"{file.stem}.mp4"
        camera = Camera(
            rng.choice([24, 25, 30, 30, 60, 100]), rng.uniform(42, 100), rng.normal(0, 4), rng.uniform(0.5, 1)
        )
        if not path.exists():
            frames = animate(load_portrait(file), random_script(SECONDS, seed, speech=seed % 5 == 0), camera)
            write_video(path, frames, camera.fps, quality=int(rng.integers(16, 26)))
        clips.append(Clip(f"animated/{path.name}", path, f"animated{seed % GROUPS}"))
    return clips


def build(footage: Path, portraits: Path, work: Path) -> None:
    real, animated = real_clips(footage), animated_clips(portraits, work / "animated")
    groups = [shuffled(clip.subject for clip in clips) for clips in (real, animated)]
    split = Split(tuple(p for people in groups for p in people[2:]), tuple(p for people in groups for p in people[:2]))
    for name in BUNDLED_MODELS:
        cache = prepare(
            Source("videos", work, real + animated), work / f"{preset(name).input}-cache", name, progress=Bars()
        )
        spotter = train(cache, work / name, split=split, progress=Bars())
        # Two people are too few to set a gate on, so it rests on all the footage.
        spotter = spotter.calibrated(cache.clips, Bars())
        replace(spotter, provenance=spotter.provenance | {"card": "docs/model-card.md"}).save(
            BUNDLED / name, replace=True
        )
        print(name, "threshold", Spotter.load(name).calibration.threshold(spotter.settings.false_alarms))


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:4]))
