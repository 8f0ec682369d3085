"""Clips or stills, sorted by emotion, to a manifest for train-recognizer: from_expressions.py FOLDER

FOLDER holds one folder for each emotion. A file's name up to its first "_" is its person, as in fear/p07_2.mp4.
CK+, CASME II, SMIC and SAMM need no such step: train-recognizer reads them as delivered.
"""

import sys
from pathlib import Path

from adsme_tf.files import write_table
from adsme_tf.footage.containers import VIDEO_SUFFIXES
from adsme_tf.footage.inputs import subfolders
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, visible_files


def build(folder: Path) -> None:
    if (manifest := folder / "manifest.csv").exists():
        sys.exit(f"{manifest} exists already")
    files = [file for emotion in subfolders(folder) for file in visible_files(emotion, VIDEO_SUFFIXES | IMAGE_SUFFIXES)]
    rows = [[file.relative_to(folder).as_posix(), file.stem.partition("_")[0], file.parent.name] for file in files]
    write_table(manifest, ["video", "subject", "emotion"], rows)
    print(f"{manifest}: {len(rows)} samples")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
