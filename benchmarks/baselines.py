"""How often a baseline is given to the wrong person, or withheld from its own: baselines.py FOOTAGE BENCHMARK

FOOTAGE has a sources.csv that gives each file's person. The benchmark's animated portraits add strangers who all sit
before one camera, which is the hardest case.
"""

import csv
import sys
from itertools import combinations
from pathlib import Path

from adsme_tf.evaluation.tables import Table
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.looks import SAME_PERSON, Looks
from adsme_tf.footage.tracking import FaceTracker


def looks_in(path: Path) -> Looks:
    looks = Looks()
    for step in FaceTracker().follow(Footage(path)):
        looks.take(step.frames[0].grey, step.time, step.pose)
    return looks


if __name__ == "__main__":
    footage, benchmark = map(Path, sys.argv[1:3])
    with open(footage / "sources.csv", newline="", encoding="utf-8") as file:
        videos = [(row["person"], footage / row["file"]) for row in csv.DictReader(file)]
    videos += [(path.stem.partition("_")[0], path) for path in sorted(benchmark.glob("portraits/videos/*.mp4"))]
    pairs = list(combinations([(person, looks_in(path)) for person, path in videos], 2))
    rows = []
    for title, wanted in (("one person", True), ("two people", False)):
        found = [a.likeness(b) for (one, a), (other, b) in pairs if (one == other) == wanted]
        rows.append([title, len(found), sum(value >= SAME_PERSON for value in found), min(found), max(found)])
    title = f"{len(videos)} videos of {len(dict(videos))} people"
    print(Table("", title, ["pairs of", "count", "taken for one person", "least likeness", "most"], rows).markdown())
