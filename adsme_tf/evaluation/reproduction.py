"""The papers' tables and figures from one database."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adsme_tf.config import MOTION, PAPER, Settings
from adsme_tf.databases.layouts import LAYOUTS, read_source
from adsme_tf.databases.source import Source
from adsme_tf.errors import AdsmeError, StorageError
from adsme_tf.evaluation.recognition_experiments import recognition_tables
from adsme_tf.evaluation.spotting_experiments import SpottingExperiments
from adsme_tf.evaluation.tables import Table
from adsme_tf.files import reading_json, short_hash, write_json, write_text
from adsme_tf.folders import REPLACE, Folder, open_folder
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.settings import CLASSIFIERS, RecognizerSettings
from adsme_tf.training.cache import Cache, prepare

SPOTTING = ("main", "features", "components", "grid")
EXPERIMENTS = (*SPOTTING, *CLASSIFIERS)
SUMMARY_FILE, _STATE_FILE, _VERSION = "results.md", ".adsme/reproduction.json", 1
_RESULT_FILES = re.compile(
    r"results\.md|(table\d|components|figure9|(recognition|rates)-\w+)\.csv|(figure9|roc|confusion-[\w-]+)\.png"
)


@dataclass(frozen=True)
class Reproduction:
    notes: list[str]  # which data and which settings the figures come from
    tables: dict[str, Table]

    def markdown(self) -> str:
        return _summary(self.notes, [table.markdown() for table in self.tables.values()])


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
    replace: bool = False,
) -> Reproduction:
    """Run every experiment that the source allows, or `only` those of `EXPERIMENTS`, into `out`. It can be resumed.

    `loso` leaves each subject out in turn, `settings` replaces the paper preset, and `weights` starts AlexNet.
    The tables of a run with another source or other settings are replaced only with `replace`.
    """
    out, database = Path(out), read_source(Path(source), fps)
    wanted = _wanted(database, only)
    title = LAYOUTS[database.layout].title if database.layout in LAYOUTS else database.layout
    notes = [f"Source: {title}, {len(database.clips)} clips.", *filter(None, [database.stand_in]), *database.notes]
    notes += ["Quick settings: narrow networks and short runs, far from the papers' own."] * quick
    notes += ["The paper preset was replaced by other settings."] * (settings is not None)
    notes += ["AlexNet was trained from scratch."] * ("alexnet" in wanted and weights is None)
    notes += ["Published figures are the papers' own, on the real databases; all others were measured in this run."]
    result = Reproduction(notes, {})
    recipe = short_hash(
        database.layout, str(database.path.resolve()), quick, loso, settings, weights and Path(weights).name
    )

    def add(table: Table) -> None:
        result.tables[table.name] = table
        table.save(folder)
        sections[table.name] = table.markdown()
        state = {"recipe": recipe, "sections": sections}
        folder.write(_STATE_FILE, lambda path: write_json(path, "reproduction", _VERSION, state))
        folder.write(SUMMARY_FILE, partial(write_text, text=_summary(notes, list(sections.values()))))

    caches: dict[tuple[int, ...], Cache] = {}

    def cache_for(chosen: Settings) -> Cache:
        if chosen.block_shape not in caches:
            caches[chosen.block_shape] = cache = prepare(
                database, out / "cache" / chosen.name, chosen, jobs=jobs, progress=progress
            )
            notes.extend(note for problem in cache.problems if (note := f"Left out: {problem}") not in notes)
        return caches[chosen.block_shape]

    with open_folder(out, progress) as folder:
        sections = _earlier_sections(folder, recipe, replace)
        paper, motion = (preset.quick() if quick else preset for preset in (PAPER, MOTION))
        spotting = SpottingExperiments(cache_for, settings or paper, motion, folder, loso, progress)
        for name in (name for name in SPOTTING if name in wanted):
            for table in getattr(spotting, name)():
                add(table)
        if classifiers := [name for name in wanted if name in CLASSIFIERS]:
            chosen = RecognizerSettings().quick() if quick else RecognizerSettings()
            for table in recognition_tables(
                database, folder, chosen, classifiers, Path(weights) if weights else None, progress
            ):
                add(table)
    return result


def _earlier_sections(folder: Folder, recipe: str, replace: bool) -> dict[str, str]:
    """The tables that earlier runs of other experiments gave, which stay in the summary."""
    names = [path.name for path in folder.root.iterdir() if _RESULT_FILES.fullmatch(path.name)]
    # Tables from before the ledger are known by their summary.
    if SUMMARY_FILE in names and (folder.root / SUMMARY_FILE).read_bytes().startswith(b"# Results\n\n- Source: "):
        folder.claim(*names)
    folder.check(*names)
    if not (folder.root / _STATE_FILE).exists():
        return {}
    with reading_json(folder.root / _STATE_FILE, "reproduction", _VERSION) as state:
        if state["recipe"] == recipe:
            return dict(state["sections"])
    if not replace:
        raise StorageError(
            f"{folder.root}: holds the tables of another source or settings; choose a new folder, or {REPLACE}"
        )
    for name in names:
        folder.remove(name)
    return {}


def _summary(notes: list[str], sections: list[str]) -> str:
    return "\n".join(["# Results\n", "".join(f"- {note}\n" for note in notes), *sections])


def _wanted(database: Source, only: Sequence[str]) -> list[str]:
    if unknown := [name for name in only if name not in EXPERIMENTS]:
        raise AdsmeError(f"no experiment is called {unknown[0]!r}; choose from {', '.join(EXPERIMENTS)}")
    can_spot = not database.full_release and any(clip.micro for clip in database.clips)
    can_name = any(clip.emotion or any(label.emotion for label in clip.micro) for clip in database.clips)
    wanted = list(only) or [name for name in EXPERIMENTS if (can_spot if name in SPOTTING else can_name)]
    if not wanted:
        raise AdsmeError(f"{database.path}: nothing is labelled, so there is nothing to measure")
    return wanted
