"""The cache that `prepare` writes: one HDF5 file of block sequences for each clip, and an index."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from adsme_tf.config import Settings, preset
from adsme_tf.databases.doubts import doubts_about
from adsme_tf.databases.layouts import read_source
from adsme_tf.databases.source import Source
from adsme_tf.databases.subjects import person_key, with_one_spelling
from adsme_tf.errors import AdsmeError, FootageError, StorageError
from adsme_tf.events import Clip, Label
from adsme_tf.files import (
    fingerprint,
    kind_of,
    reading_hdf5,
    reading_json,
    short_hash,
    write_json,
    write_text,
    writing_hdf5,
)
from adsme_tf.folders import open_folder
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.sequences import Piece, SequenceReader, Signals
from adsme_tf.footage.timeline import Timeline
from adsme_tf.parallel import in_parallel
from adsme_tf.progress import SILENT, Progress
from adsme_tf.series import runs

VERSION = 2
INDEX_FILE, UNUSABLE_FILE = "index.json", "unusable.txt"
_READ_BYTES = 8_000_000  # of blocks at a time


@dataclass(frozen=True)
class CachedClip:
    clip: Clip
    file: Path

    def open(self) -> AbstractContextManager[h5py.File]:
        return reading_hdf5(self.file, "cache", VERSION)

    @property
    def person(self) -> str:
        return self.clip.person

    @cached_property
    def timeline(self) -> Timeline:
        with self.open() as file:
            facts = (
                json.loads(file.attrs["timeline"]) if "timeline" in file.attrs else {"notes": list(file.attrs["notes"])}
            )
            return Timeline(file["frame_numbers"][:], file["frame_times"][:], **facts)

    def signals(self) -> Signals:
        with self.open() as file:
            return Signals(*(file[column.name][:] for column in fields(Signals)))

    def pieces(self) -> Iterator[Piece]:
        """The clip as `SequenceReader` gave it, a few megabytes at a time."""
        signals = self.signals()
        with self.open() as file:
            size = max(1, _READ_BYTES // file["blocks"][0].nbytes)
            for track in signals.tracks():
                for start in range(track.start, track.stop, size):
                    steps = slice(start, min(start + size, track.stop))
                    yield Piece(signals[steps], file["blocks"][steps], file["context"][steps])

    def normal_spans(self, margin: float) -> list[tuple[int, int]]:
        """The first and last step of each unbroken stretch over `margin` seconds from any micro-expression."""
        signals, timeline = self.signals(), self.timeline
        normal = np.ones(len(signals), bool)
        for label in self.clip.not_normal:
            onset, offset = np.interp([label.onset, label.offset], timeline.numbers, timeline.times)
            normal &= (signals.time < onset - margin - 1e-6) | (signals.time > offset + margin + 1e-6)
        return [(t.start + first, t.start + last) for t in signals.tracks() for first, last in runs(normal[t])]


@dataclass(frozen=True)
class Cache:
    folder: Path
    preset: str
    layout: str
    stand_in: str
    clips: list[CachedClip]
    problems: list[str]  # the rows and files that could not be used
    unreadable: int = 0  # how many of those were files
    notes: list[str] = field(default_factory=list)  # choices made in reading the source, and doubtful labels

    @property
    def people(self) -> list[str]:
        return sorted({clip.person for clip in self.clips})

    def of(self, people: Iterable[str]) -> list[CachedClip]:
        wanted = {spelling for person in map(str, people) for spelling in (person, person_key(person))}
        return [c for c in self.clips if c.person in wanted or (c.clip.subject and person_key(c.person) in wanted)]

    def check_fits(self, settings: Settings) -> None:
        with self.clips[0].open() as file:
            if (shape := file["blocks"].shape[2:]) != settings.block_shape:
                raise StorageError(
                    f"{self.folder}: its blocks are {shape}, and these settings need {settings.block_shape}; "
                    f"run prepare with --preset {settings.name} and the same block_size"
                )


def prepare(
    source: str | Path | Source,
    out: str | Path,
    settings: Settings | str = "motion",
    fps: float | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Cache:
    """Write the block sequences of videos, a manifest or a database. Clips that are there and unchanged are kept."""
    settings, out = preset(settings), Path(out)
    source = source if isinstance(source, Source) else read_source(Path(source), fps)
    if source.full_release:
        raise AdsmeError(f"{source.path}: this release has no normal frames to learn from; use {source.full_release}")
    clips = [clip.resolved() for clip in source.clips if clip.name not in source.doubtful]
    with open_folder(out, progress) as folder:
        folder.check(INDEX_FILE)
        if kind := kind_of(out / INDEX_FILE):
            if kind != "cache":
                raise StorageError(f"{out}: holds {kind}, and not a cache; choose another folder")
            folder.claim(UNUSABLE_FILE, edited=False)
        folder.check(UNUSABLE_FILE)
        tasks = [(clip, settings, out.resolve()) for clip in clips]
        outcomes = dict(progress.each("Preparing", in_parallel(_cache_clip, tasks, jobs, scheduler), len(tasks)))
        cached = [outcome for _, outcome in sorted(outcomes.items()) if isinstance(outcome, CachedClip)]
        failures = [str(outcome) for _, outcome in sorted(outcomes.items()) if isinstance(outcome, AdsmeError)]
        failures += [f"{c.clip.path}: {c.timeline.damage}; the rest is used" for c in cached if c.timeline.damage]
        problems = source.problems + failures
        if not cached:
            raise AdsmeError(problems[-1])
        notes = source.notes + _doubts(cached)
        entries = [json.loads(json.dumps(asdict(c.clip), default=str)) | {"file": c.file.name} for c in cached]
        about = {"preset": settings.name, "layout": source.layout, "stand_in": source.stand_in, "problems": problems}
        folder.write(
            INDEX_FILE, lambda path: write_json(path, "cache", VERSION, about | {"notes": notes, "clips": entries})
        )
        lines = problems + [f"note: {note}" for note in notes]
        folder.write(UNUSABLE_FILE, partial(write_text, text="".join(f"{line}\n" for line in lines)))
    return replace(open_cache(out), unreadable=len(failures))


def open_cache(folder: str | Path | Cache) -> Cache:
    """Open a cache, refusing it if a video that it was made from has changed since."""
    if isinstance(folder, Cache):
        return folder
    folder = Path(folder)
    with reading_json(folder / INDEX_FILE, "cache", VERSION) as index:
        files = [folder / Path(entry.pop("file")).name for entry in index["clips"]]
        clips, _ = with_one_spelling(list(map(_stored_clip, index.pop("clips"))))
        cache = Cache(folder, clips=list(map(CachedClip, clips, files)), **index)
    for cached in cache.clips:
        if cached.clip.path.exists() and not _is_fresh(cached):
            raise StorageError(f"{cached.file}: damaged, or {cached.clip.path} has changed since; run prepare again")
    return cache


def _stored_clip(entry: dict[str, Any]) -> Clip:
    for name in ("labels", "undecided", "rejected"):
        entry[name] = tuple(Label(**label) for label in entry.get(name, ()))
    later_parts, aliases = tuple(map(Path, entry.get("later_parts", ()))), tuple(entry.get("aliases", ()))
    return replace(Clip(**entry), path=Path(entry["path"]), later_parts=later_parts, aliases=aliases)


def _doubts(cached: list[CachedClip]) -> list[str]:
    has_apexes = any(label.apex is not None for c in cached for label in c.clip.micro)
    labelled = [c for c in cached if c.clip.micro]
    return [doubt for c in labelled for doubt in doubts_about(c.clip, c.timeline, c.signals().time, has_apexes)]


def _cache_clip(clip: Clip, settings: Settings, out: Path) -> CachedClip:
    key = short_hash(*map(str, clip.paths), clip.fps, clip.face, settings.block_shape, *Footage.of(clip).stated())
    cached = CachedClip(clip, out / f"{key}.h5")
    if not _is_fresh(cached):
        _write(cached, settings)
    first, last = cached.timeline.numbers[[0, -1]]
    for label in clip.labels:
        is_lost = any(label.onset <= end and start <= label.offset for start, end in cached.timeline.lost)
        if (label.offset < first or label.onset > last) and not is_lost:
            raise FootageError(f"{clip.path}: the label {label.onset}-{label.offset} is outside frames {first}-{last}")
    return cached


def _is_fresh(cached: CachedClip) -> bool:
    try:
        with cached.open() as file:
            return bool(file.attrs["source"] == fingerprint(*cached.clip.paths))
    except StorageError:
        return False


def _write(cached: CachedClip, settings: Settings) -> None:
    reader = SequenceReader(cached.clip, settings)
    with writing_hdf5(cached.file, "cache", VERSION) as file:
        for piece in reader:
            for name, rows in (vars(piece.signals) | {"blocks": piece.blocks, "context": piece.context}).items():
                if name not in file:
                    # A chunk is whole steps, as a read is.
                    chunk = (max(1, 32_000 // max(32, rows[0].nbytes)), *(max(1, side) for side in rows.shape[1:]))
                    file.create_dataset(
                        name, (0, *rows.shape[1:]), rows.dtype, maxshape=(None,) * rows.ndim, chunks=chunk
                    )
                file[name].resize(len(file[name]) + len(rows), axis=0)
                file[name][-len(rows) :] = rows
        file["frame_numbers"], file["frame_times"] = reader.timeline.numbers, reader.timeline.times
        file.attrs.update(source=fingerprint(*cached.clip.paths), timeline=json.dumps(reader.timeline.facts))
