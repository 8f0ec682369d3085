"""A research database to training caches: from_database.py DATABASE OUT

DATABASE is CASME, CASME II, SMIC-E, CAS(ME)² or SAMM Long Videos, as delivered. Its layout is detected.
"""

import sys
from pathlib import Path

from adsme_tf import prepare
from adsme_tf.cli.console import Bars
from adsme_tf.databases.layouts import LAYOUTS, read_source
from adsme_tf.training.fitting import split_of


def build(database: Path, out: Path) -> None:
    source = read_source(database)
    labels = sum(len(clip.micro) for clip in source.clips)
    print(f"{LAYOUTS[source.layout].title}: {len(source.clips)} clips, {labels} micro-expressions. {source.stand_in}")
    for preset in ("motion", "paper"):
        cache = prepare(source, out / preset, preset, jobs=0, progress=Bars())
        print(f"{cache.folder}: {len(cache.problems)} unusable rows, listed in unusable.txt; {split_of(cache)}")


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:3]))
