"""The stored scores in an output folder: one HDF5 file for each video, and an index of the latest run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adsme_tf.events import Clip, Event
from adsme_tf.files import reading_hdf5, reading_json, write_json, writing_hdf5
from adsme_tf.footage.sequences import Timeline
from adsme_tf.postprocess.calibration import Calibration
from adsme_tf.result import Result

if TYPE_CHECKING:
    import pandas

VERSION = 1
SCORES, INDEX_FILE = "scores", "index.json"
_STEP_ARRAYS = ("time", "track", "pose", "log_likelihood", "curve", "reasons")


def save_result(path: Path, result: Result) -> None:
    clip, timeline, calibration = result.clip, result.timeline, result.calibration
    about = {
        "clip": {"name": clip.name, "path": str(clip.path.absolute()), "fps": clip.fps, "face": clip.face},
        "timeline": {name: getattr(timeline, name) for name in ("notes", "damage", "seekable", "lead", "slowing")},
        "threshold": result.threshold,
        "provenance": result.provenance,
    }
    with writing_hdf5(path, "scores", VERSION) as file:
        file.attrs.update(about=json.dumps(about), calibration_minutes=calibration.minutes)
        file["candidates"] = json.dumps([asdict(event) for event in result.candidates])
        arrays = {name: getattr(result, name) for name in _STEP_ARRAYS}
        arrays |= {"frame_numbers": timeline.numbers, "frame_times": timeline.times}
        for name, array in (arrays | {"gate_scores": calibration.scores, "gate_rates": calibration.rates}).items():
            file.create_dataset(name, data=array, fletcher32=bool(array.size))


def load_result(path: Path) -> Result:
    with reading_hdf5(path, "scores", VERSION) as file:
        about = json.loads(file.attrs["about"])
        return Result(
            clip=Clip(**about["clip"] | {"path": Path(about["clip"]["path"])}),
            timeline=Timeline(file["frame_numbers"][:], file["frame_times"][:], **about["timeline"]),
            candidates=[Event(**event) for event in json.loads(file["candidates"][()])],
            calibration=Calibration(file["gate_scores"][:], file["gate_rates"][:], file.attrs["calibration_minutes"]),
            threshold=about["threshold"],
            provenance=about["provenance"],
            **{name: file[name][:] for name in _STEP_ARRAYS},
        )


@dataclass(frozen=True)
class Gate:
    """A threshold as a user gives it: a rate of false alarms, a score, or neither for the model's default."""

    false_alarms: float | None = None
    threshold: float | None = None

    def applied(self, result: Result) -> Result:
        if self.threshold is not None:
            return result.with_threshold(self.threshold)
        return result if self.false_alarms is None else result.with_false_alarms(self.false_alarms)


@dataclass(frozen=True, repr=False)
class Results(Sequence[Result]):
    """A run's results. Each is read from the folder when it is asked for, so a study of any size fits in memory."""

    folder: Path
    videos: list[tuple[str, str]]  # each one's name, and its file in `scores`
    gate: Gate = Gate()
    failures: list[str] = field(default_factory=list)  # inputs that could not be read, or not to their end

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, videos=self.videos[index])
        name, file = self.videos[index]
        result = load_result(self.folder / SCORES / Path(file).name)
        return self.gate.applied(replace(result, clip=replace(result.clip, name=name)))

    def __iter__(self) -> Iterator[Result]:
        return (self[index] for index in range(len(self)))

    def save(self) -> None:
        content = {"videos": self.videos, "gate": asdict(self.gate), "failures": self.failures}
        write_json(self.folder / SCORES / INDEX_FILE, "scores", VERSION, content)

    def to_dataframe(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame([row for result in self for row in result.rows], columns=self[0].columns)

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self), *self.failures])

    def _repr_html_(self) -> str:
        from adsme_tf.output.pages import render

        return render("table.html", results=self)


def load_results(folder: str | Path) -> Results:
    """What the latest `spot` or `report` left in an output folder."""
    with reading_json(Path(folder) / SCORES / INDEX_FILE, "scores", VERSION) as index:
        videos = [(name, file) for name, file in index["videos"]]
        return Results(Path(folder), videos, Gate(**index["gate"]), index["failures"])
