"""Your own recordings of normal behaviour to a training cache: from_recordings.py RECORDINGS OUT

RECORDINGS holds one folder of videos for each person. The manifest that is written to OUT names them as subjects, so
that validation keeps people apart. Add onset and offset columns to it to leave known micro-expressions out.
"""

import sys
from pathlib import Path

from adsme_tf import prepare
from adsme_tf.cli.console import Bars
from adsme_tf.files import write_table
from adsme_tf.footage.inputs import find_clips, subfolders


def build(recordings: Path, out: Path) -> None:
    manifest = out / "manifest.csv"
    if not manifest.exists():
        rows = [[clip.path.resolve(), person.name] for person in subfolders(recordings) for clip in find_clips(person)]
        write_table(manifest, ["video", "subject"], rows)
    cache = prepare(manifest, out / "cache", jobs=0, progress=Bars())
    print(f"{cache.folder}: {len(cache.clips)} clips of {len(cache.people)} people", *cache.problems, sep="\n")


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:3]))
