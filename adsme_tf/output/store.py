"""The stored scores in an output folder: one HDF5 file for each face in each recording."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adsme_tf.catalogue import SCORES_VERSION, Catalogue, Entry
from adsme_tf.errors import AdsmeError
from adsme_tf.events import Clip, Event
from adsme_tf.files import reading_hdf5, writing_hdf5
from adsme_tf.footage.frames import END
from adsme_tf.footage.timeline import Timeline
from adsme_tf.postprocess.calibration import Calibration, check_rate, check_threshold
from adsme_tf.result import Result, table_of

if TYPE_CHECKING:
    import pandas

_STEP_ARRAYS = ("time", "track", "pose", "log_likelihood", "curve", "reasons")


def save_result(path: Path, result: Result) -> None:
    clip, timeline, calibration = result.clip, result.timeline, result.calibration
    about = {
        "clip": {"name": clip.name, "path": str(clip.path.absolute()), "fps": clip.fps, "face": clip.face},
        "timeline": timeline.facts,
        "threshold": result.threshold,
        "provenance": result.provenance,
    }
    with writing_hdf5(path, "scores", SCORES_VERSION) as file:
        file.attrs.update(about=json.dumps(about), calibration_minutes=calibration.minutes)
        file["candidates"] = json.dumps([asdict(event) for event in result.candidates])
        arrays = {name: getattr(result, name) for name in _STEP_ARRAYS}
        arrays |= {"frame_numbers": timeline.numbers, "frame_times": timeline.times}
        for name, array in (arrays | {"gate_scores": calibration.scores, "gate_rates": calibration.rates}).items():
            file.create_dataset(name, data=array, fletcher32=bool(array.size))


def load_result(path: Path) -> Result:
    with reading_hdf5(path, "scores", SCORES_VERSION) as file:
        about = json.loads(file.attrs["about"])
        timeline = Timeline(file["frame_numbers"][:], file["frame_times"][:], **about["timeline"])
        return Result(
            clip=Clip(**about["clip"] | {"path": Path(about["clip"]["path"])}),
            timeline=_from_version_1(timeline, about["clip"]["face"]) if file.attrs["version"] == 1 else timeline,
            candidates=[Event(**event) for event in json.loads(file["candidates"][()])],
            calibration=Calibration(file["gate_scores"][:], file["gate_rates"][:], file.attrs["calibration_minutes"]),
            threshold=about["threshold"],
            provenance=about["provenance"],
            **{name: file[name][:] for name in _STEP_ARRAYS},
        )


def _from_version_1(timeline: Timeline, face: int | None) -> Timeline:
    """That version told the face in a note alone, stopped at any damage, and put the path before its cause."""
    followed = re.search(r"followed face (\d+)", " ".join(timeline.notes))
    damage = "".join(timeline.damage.rpartition("damaged or cut short")[1:])
    lost = [(int(timeline.numbers[-1]) + 1, END)] * bool(damage)
    return replace(timeline, face=face or (int(followed[1]) if followed else 1), damage=damage, lost=lost)


@dataclass(frozen=True)
class Gate:
    """A threshold as a user gives it: a rate of false alarms, a score, or neither for the model's default."""

    false_alarms: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.false_alarms is not None and self.threshold is not None:
            raise AdsmeError("give false alarms or a threshold, not both")
        if self.false_alarms is not None:
            check_rate(self.false_alarms)
        if self.threshold is not None:
            check_threshold(self.threshold)

    def applied(self, result: Result) -> Result:
        if self.threshold is not None:
            return result.with_threshold(self.threshold)
        return result if self.false_alarms is None else result.with_false_alarms(self.false_alarms)


def result_of(catalogue: Catalogue, entry: Entry) -> Result:
    """The model's own result, under the study's threshold, and with the recording where it was last seen."""
    result = load_result(catalogue.scores_of(entry))
    provenance = result.provenance | {"source": entry.fingerprint, "recording": entry.recording}
    clip = replace(entry.clip, fps=result.clip.fps)
    return Gate(**catalogue.gate).applied(replace(result, clip=clip, provenance=provenance))


@dataclass(frozen=True, repr=False)
class Results(Sequence[Result]):
    """Results as the review left them. Each is read when it is asked for, so a study of any size fits in memory."""

    catalogue: Catalogue
    entries: list[Entry]
    failures: list[str] = field(default_factory=list)  # inputs that could not be read, or not wholly
    is_reviewed: bool = False  # whether the study has any decision

    @staticmethod
    def of(catalogue: Catalogue, entries: list[Entry], failures: list[str]) -> "Results":
        is_reviewed = any(entry.decisions for entry in catalogue.entries)
        return Results(catalogue, list(filter(catalogue.is_scored, entries)), failures, is_reviewed)

    @property
    def folder(self) -> Path:
        return self.catalogue.root

    @property
    def videos(self) -> list[str]:
        """The results' names, without reading them."""
        return [entry.name for entry in self.entries]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, entries=self.entries[index])
        result = result_of(self.catalogue, entry := self.entries[index])
        return result.with_decisions(entry.decisions) if self.is_reviewed else result

    def __iter__(self) -> Iterator[Result]:
        return (self[index] for index in range(len(self)))

    def to_dataframe(self) -> "pandas.DataFrame":
        import pandas

        columns, rows = table_of(self)
        return pandas.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self), *self.failures])

    def _repr_html_(self) -> str:
        from adsme_tf.output.pages import render_table

        return render_table(self, self.failures)


def load_results(folder: str | Path) -> Results:
    """All that an output folder holds, under its threshold and its review."""
    catalogue = Catalogue.load(Path(folder))
    failures = [f"{entry.name}: {cause}" for entry in catalogue.entries if (cause := catalogue.trouble(entry))]
    return Results.of(catalogue, catalogue.entries, failures)
