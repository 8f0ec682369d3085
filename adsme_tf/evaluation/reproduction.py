"""The papers' tables and figures from one database."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from adsme_tf.config import MOTION, PAPER, Settings
from adsme_tf.databases.layouts import LAYOUTS, read_source
from adsme_tf.databases.source import Source
from adsme_tf.errors import AdsmeError
from adsme_tf.evaluation.recognition_experiments import recognition_tables
from adsme_tf.evaluation.spotting_experiments import SpottingExperiments
from adsme_tf.evaluation.tables import Table
from adsme_tf.files import write_text
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.settings import CLASSIFIERS, RecognizerSettings
from adsme_tf.training.cache import Cache, prepare

SPOTTING = ("main", "features", "components", "grid")
EXPERIMENTS = (*SPOTTING, *CLASSIFIERS)
SUMMARY_FILE = "results.md"


@dataclass(frozen=True)
class Reproduction:
    notes: list[str]  # which data and which settings the figures come from
    tables: dict[str, Table]

    def markdown(self) -> str:
        parts = [
            "# Results\n",
            "".join(f"- {note}\n" for note in self.notes),
            *(t.markdown() for t in self.tables.values()),
        ]
        return "\n".join(parts)


def reproduce(
    source: str | Path,
    out: str | Path,
    only: Sequence[str] = (),
    quick: bool = False,
    loso: bool = False,
    settings: Settings | None = None,
    weights: str | Path | None = None,
    fps: float | None = None,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Reproduction:
    """Run every experiment that the source allows, or `only` those of `EXPERIMENTS`, into `out`. It can be resumed.

    `loso` leaves each subject out in turn, `settings` replaces the paper preset, and `weights` starts AlexNet.
    """
    out, database = Path(out), read_source(Path(source), fps)
    wanted = _wanted(database, only)
    title = LAYOUTS[database.layout].title if database.layout in LAYOUTS else database.layout
    notes = [f"Source: {title}, {len(database.clips)} clips.", *filter(None, [database.stand_in])]
    notes += ["Quick settings: narrow networks and short runs, far from the papers' own."] * quick
    notes += ["The paper preset was replaced by other settings."] * (settings is not None)
    notes += ["AlexNet was trained from scratch."] * ("alexnet" in wanted and weights is None)
    notes += ["Published figures are the papers' own, on the real databases; all others were measured in this run."]
    result = Reproduction(notes, {})

    def add(table: Table) -> None:
        result.tables[table.name] = table
        table.save(out)
        write_text(out / SUMMARY_FILE, result.markdown())

    caches: dict[tuple[int, ...], Cache] = {}

    def cache_for(chosen: Settings) -> Cache:
        if chosen.block_shape not in caches:
            caches[chosen.block_shape] = cache = prepare(
                database, out / "cache" / chosen.name, chosen, jobs=jobs, progress=progress
            )
            notes.extend(note for problem in cache.problems if (note := f"Left out: {problem}") not in notes)
        return caches[chosen.block_shape]

    paper, motion = (preset.quick() if quick else preset for preset in (PAPER, MOTION))
    spotting = SpottingExperiments(cache_for, settings or paper, motion, out, loso, progress)
    for name in (name for name in SPOTTING if name in wanted):
        for table in getattr(spotting, name)():
            add(table)
    if classifiers := [name for name in wanted if name in CLASSIFIERS]:
        chosen = RecognizerSettings().quick() if quick else RecognizerSettings()
        for table in recognition_tables(
            database, out, chosen, classifiers, Path(weights) if weights else None, progress
        ):
            add(table)
    return result


def _wanted(database: Source, only: Sequence[str]) -> list[str]:
    if unknown := [name for name in only if name not in EXPERIMENTS]:
        raise AdsmeError(f"no experiment is called {unknown[0]!r}; choose from {', '.join(EXPERIMENTS)}")
    can_spot = not database.full_release and any(clip.micro for clip in database.clips)
    can_name = any(clip.emotion or any(label.emotion for label in clip.micro) for clip in database.clips)
    wanted = list(only) or [name for name in EXPERIMENTS if (can_spot if name in SPOTTING else can_name)]
    if not wanted:
        raise AdsmeError(f"{database.path}: nothing is labelled, so there is nothing to measure")
    return wanted
