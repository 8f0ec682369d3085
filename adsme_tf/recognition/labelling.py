"""Naming the emotion of clips, frame folders and stills."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.errors import AdsmeError
from adsme_tf.events import Clip
from adsme_tf.files import write_table
from adsme_tf.footage.inputs import Paths, as_paths, find_clips
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, visible_files
from adsme_tf.output.ledger import Ledger
from adsme_tf.parallel import in_parallel
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.clips import whole_map
from adsme_tf.recognizer import Recognizer

if TYPE_CHECKING:
    import pandas

EMOTIONS_FILE = "emotions.csv"


@dataclass(frozen=True)
class Emotions:
    columns: list[str]  # video, emotion, and each class's probability
    rows: list[list[Any]]
    failures: list[str]

    def to_dataframe(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)


def recognize(
    inputs: Paths,
    model: str | Path | Recognizer,
    out: str | Path | None = None,
    *,
    stills: bool = False,
    face: int | None = None,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Emotions:
    """Each input is one expression, from its onset. A folder of pictures is one clip, unless `stills` is set.

    A bad input stops no other: it is listed in `failures`. With `out`, the table is written to `emotions.csv` there.
    """
    recognizer = Recognizer.load(model)
    paths = [file for path in as_paths(inputs) for file in (_pictures(path) if stills else [path])]
    clips: list[Clip] = find_clips(paths, face=face, skip=Path(out) if out else None)
    tasks = [(clip, recognizer.settings) for clip in clips]
    outcomes = dict(
        sorted(progress.each("Reading", in_parallel(whole_map, tasks, jobs), len(tasks)), key=lambda o: o[0])
    )
    maps = {clips[index].name: found for index, found in outcomes.items() if not isinstance(found, AdsmeError)}
    shares: Any = recognizer.probabilities(np.stack(list(maps.values()))) if maps else []
    rows = [
        [name, recognizer.classes[row.argmax()], *(round(float(share), 4) for share in row)]
        for name, row in zip(maps, shares)
    ]
    columns = ["video", "emotion", *(f"p_{name}" for name in recognizer.classes)]
    if out and rows:
        Ledger(Path(out), progress).write(Path(out) / EMOTIONS_FILE, lambda path: write_table(path, columns, rows))
    return Emotions(columns, rows, [str(found) for found in outcomes.values() if isinstance(found, AdsmeError)])


def _pictures(path: Path) -> list[Path]:
    return (visible_files(path, IMAGE_SUFFIXES) if path.is_dir() else []) or [path]
