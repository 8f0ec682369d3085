"""Naming the emotion of clips, frame folders and stills."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.errors import AdsmeError
from adsme_tf.folders import open_folder
from adsme_tf.footage.inputs import Paths, as_paths, find_clips
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, visible_files
from adsme_tf.output.emotions import EmotionTable
from adsme_tf.output.enrolment import content_of
from adsme_tf.parallel import in_parallel
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.clips import whole_map
from adsme_tf.recognizer import Recognizer

if TYPE_CHECKING:
    import pandas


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
    replace: bool = False,
    progress: Progress = SILENT,
) -> Emotions:
    """Each input is one expression, from its onset. A folder of pictures is one clip, unless `stills` is set.

    A bad input stops no other: it is listed in `failures`. With `out`, the rows are added to `emotions.csv` there,
    or with `replace` they take the place of the earlier ones.
    """
    recognizer = Recognizer.load(model)
    paths = [file for path in as_paths(inputs) for file in (_pictures(path) if stills else [path])]
    clips = find_clips(paths, face=face, progress=progress)
    columns = ["video", "emotion", *(f"p_{name}" for name in recognizer.classes)]
    with open_folder(out, progress) if out else nullcontext() as folder:
        table = folder and EmotionTable.to_add_to(folder, recognizer.identity, columns, replace)
        tasks = [(clip, recognizer.settings) for clip in clips]
        finished = dict(progress.each("Reading", in_parallel(whole_map, tasks, jobs), len(tasks)))
        outcomes = [(clip, finished[index]) for index, clip in enumerate(clips)]
        maps = {clip: found for clip, found in outcomes if not isinstance(found, AdsmeError)}
        shares: Any = recognizer.probabilities(np.stack(list(maps.values()))) if maps else []
        rows = [
            [clip.name, recognizer.classes[row.argmax()], *(round(float(share), 4) for share in row)]
            for clip, row in zip(maps, shares)
        ]
        if folder and table and rows:
            table.add([(clip, content_of(clip), row[1:]) for clip, row in zip(maps, rows)])
            table.save(folder)
    return Emotions(columns, rows, [str(found) for _, found in outcomes if isinstance(found, AdsmeError)])


def _pictures(path: Path) -> list[Path]:
    return (visible_files(path, IMAGE_SUFFIXES) if path.is_dir() else []) or [path]
