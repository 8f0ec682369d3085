"""Spotting one video in memory, or many into a study."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from adsme_tf.baselines import Baseline, fit_baselines, spot_with
from adsme_tf.catalogue import SCORES, Catalogue, Entry, without_folders
from adsme_tf.errors import AdsmeError, FootageError, StorageError
from adsme_tf.events import Clip
from adsme_tf.files import short_hash
from adsme_tf.footage import inputs as given
from adsme_tf.footage.excerpts import Film
from adsme_tf.footage.frames import Footage, check_rate
from adsme_tf.footage.inputs import Paths, find_clips
from adsme_tf.footage.tracking import Step
from adsme_tf.output import exports, pages
from adsme_tf.output.enrolment import enrol
from adsme_tf.output.publishing import publish
from adsme_tf.output.store import Gate, Results, load_result, save_result
from adsme_tf.output.study import Study, open_study
from adsme_tf.parallel import check_jobs, in_parallel
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result
from adsme_tf.spotter import Spotter

if TYPE_CHECKING:
    from adsme_tf.recognizer import Recognizer

Model = str | Path | Spotter | None


def spot(
    video: Paths,
    model: Model = None,
    *,
    fps: float | None = None,
    shot_at: float | None = None,
    face: int | None = None,
    join: bool | None = None,
    false_alarms: float | None = None,
    baseline: Paths | None = None,
    recognizer: "str | Path | Recognizer | None" = None,
) -> Result:
    """Find the events in one video, in the parts of one, or in a frame folder. Nothing is written.

    A damaged file gives what could be read, and says so in `notes`. `spot_all` explains the options.
    """
    gate, clips = Gate(false_alarms), _clips(video, fps, shot_at, face, join, SILENT)
    if len(clips) > 1:
        raise FootageError(f"{video}: holds {len(clips)} videos; use spot_all for several")
    job = _Job.of(model, _baseline_clips(baseline, fps, face, clips, shot_at), recognizer)
    return gate.applied(job.spot(replace(clips[0], name=Path(clips[0].name).name)))


def spot_all(
    inputs: Paths,
    out: str | Path,
    model: Model = None,
    *,
    fps: float | None = None,
    shot_at: float | None = None,
    face: int | None = None,
    join: bool | None = None,
    false_alarms: float | None = None,
    baseline: Paths | None = None,
    recognizer: "str | Path | Recognizer | None" = None,
    formats: str | Iterable[str] = (),
    page: bool = True,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Results:
    """Add videos, folders of videos and frame folders to the study in `out`, skipping those that are done.

    `fps` is the rate of inputs that state none, and `shot_at` the true rate of the named videos, if they were saved in
    slow motion. `face` counts from 1 at the picture's left. `join` takes the inputs for the parts of one recording, or
    if False none of them; by default, those that a camera split. `false_alarms` is in events a minute of normal
    footage, and stays the study's threshold. `baseline` is ordinary footage, which applies to the person in it.

    Gives the results of these inputs; `load_results` gives the whole study's. A bad input stops no other: it is listed
    in `failures`, and in videos.csv.
    """
    out, formats, gate = Path(out), exports.parse_formats(formats), Gate(false_alarms)
    check_jobs(jobs)
    clips = _clips(inputs, fps, shot_at, face, join, progress)
    ordinary = _baseline_clips(baseline, fps, face, clips, shot_at)
    job = replace(_Job.of(model, ordinary, recognizer), page=page)
    if fps and not any(clip.fps == fps for clip in clips + ordinary):
        progress.say("--fps is for inputs that state no rate; give the true rate of slow-motion videos with --shot-at")
    if not out.exists() and not any(os.path.lexists(clip.path) for clip in clips):  # a typing error makes no folder
        return Results(Catalogue(out), [], [f"{clip.path}: no such file or folder" for clip in clips])
    with open_study(out, progress, create=True) as study:
        study.folder.check(*[pages.PAGE_FILE] * page)
        study.own_review()  # a bad one is refused before the work
        if gate != Gate():
            study.catalogue.gate = asdict(gate)
        entries = enrol(study.catalogue, clips, join is not False, progress)
        study.save()
        failures, files = _score(study, entries, job, jobs, scheduler)
        study.settle()
        published = publish(study, formats, page)
        own = {entry.scores: entry for entry in published.entries}
        return replace(published, entries=[own[f] for f in files if f in own], failures=failures + published.failures)


def _clips(
    paths: Paths, fps: float | None, shot_at: float | None, face: int | None, join: bool | None, progress: Progress
) -> list[Clip]:
    paths = given.as_paths(paths)
    for rate in (fps, shot_at):
        check_rate(paths[0], rate)
    return given.shot_at(shot_at, find_clips(paths, fps, face, join=join, progress=progress), paths)


def _baseline_clips(
    baseline: Paths | None, fps: float | None, face: int | None, clips: list[Clip], shot_at: float | None
) -> list[Clip]:
    """A baseline is taken for slow motion only if it plays as the slow videos do."""
    slow = [clip for clip in clips if shot_at and not clip.path.is_dir()][:1]
    found = find_clips(baseline, fps, face, join=None) if baseline else []
    return [replace(clip, fps=shot_at) if slow and given.plays_alike(clip, slow[0]) else clip for clip in found]


@dataclass(frozen=True)
class _Job:
    """What is the same for every video of a run."""

    spotter: Spotter
    recognizer: "Recognizer | None"
    baselines: list[Baseline] = field(default_factory=list)
    page: bool = False

    @staticmethod
    def of(model: Model, baseline: list[Clip], recognizer: "str | Path | Recognizer | None") -> "_Job":
        spotter, labeller = Spotter.load(model), None
        if recognizer is not None:
            from adsme_tf.recognizer import Recognizer

            labeller = Recognizer.load(recognizer)
        return _Job(spotter, labeller, fit_baselines(spotter, baseline))

    @cached_property
    def identities(self) -> tuple[str, list[str]]:
        """Of the models, and of the baselines."""
        models = short_hash(self.spotter.identity, self.recognizer and self.recognizer.identity)
        return models, [baseline.spotter.identity for baseline in self.baselines]

    def spot(self, clip: Clip, watch: Callable[[Step], None] | None = None, film: Film | None = None) -> Result:
        result = spot_with(self.baselines, self.spotter, clip, watch)
        if self.spotter.settings.features == "autoencoder":
            from adsme_tf.networks.devices import device_in_use

            result = replace(result, provenance=result.provenance | {"device": device_in_use()})
        return self.recognizer.label(result, film) if self.recognizer else result


class _Stored(NamedTuple):
    damage: str
    replaced: bool  # whether it had been scored in another way before


def _score(
    study: Study, entries: list[Entry], job: _Job, jobs: int, scheduler: str | None
) -> tuple[list[str], list[str]]:
    """Gives the failures, and the score files of the entries that have a result from this run."""
    progress, out = study.folder.progress, study.folder.root.absolute()
    here = scheduler is None and (jobs == 1 or len(entries) == 1)
    gate = Gate(**study.catalogue.gate)
    tasks = [(entry.clip, entry, job, gate, out, progress if here else SILENT) for entry in entries]
    finished = in_parallel(_store, tasks, jobs, scheduler)
    outcomes = dict(finished if here else progress.each("Spotting", finished, len(entries)))
    failures, files, replaced = [], [], []
    for entry, (_, outcome) in zip(entries, sorted(outcomes.items())):
        if isinstance(outcome, AdsmeError):
            failures.append(str(outcome))
            if not study.catalogue.is_scored(entry):
                entry.failure = without_folders(str(outcome), *entry.clip.paths, out / SCORES)
            continue
        entry.failure = outcome.damage
        failures += [f"{entry.paths[0]}: {outcome.damage}"] * bool(outcome.damage)
        files.append(entry.scores)
        replaced += [entry.name] * outcome.replaced
    if replaced:
        more = f" and {len(replaced) - 1} more" * (len(replaced) > 1)
        progress.say(f"note: {replaced[0]}{more}: scored again in another way, in place of the earlier scores")
    return failures, files


def _store(clip: Clip, entry: Entry, job: _Job, gate: Gate, out: Path, progress: Progress) -> _Stored:
    """Score a clip, unless that is done already."""
    seconds, file, stored = Footage.of(clip).expected_seconds(), out / SCORES / entry.scores, None
    models, baselines = job.identities
    method = short_hash(entry.scores, entry.content, clip.fps, clip.face, models)
    recipe = short_hash(method, baselines)
    with suppress(StorageError):
        if (stored := load_result(file)).provenance["recipe"] == recipe:
            return _Stored(stored.timeline.damage, False)

    with closing(Film()) as film, progress.task(clip.name, seconds) as advance:
        reached = 0.0

        def watch(step: Step) -> None:
            nonlocal reached
            if job.page or job.recognizer:
                film.record(step)
            if step.time > reached + 0.5:
                advance(step.time - reached)
                reached = step.time

        result = job.spot(clip, watch, film)
        is_another_s = baselines and not result.provenance["baseline"]
        if is_another_s and stored and stored.provenance["baseline"] and stored.provenance.get("method") == method:
            return _Stored(stored.timeline.damage, False)  # this person keeps the baseline of an earlier run
        facts = {"source": entry.fingerprint, "method": method, "recipe": recipe, "recording": entry.recording}
        result = replace(result, provenance=result.provenance | facts)
        save_result(file, result)
        if job.page:
            pages.add_pictures(gate.applied(result), out, [], film)
    return _Stored(result.timeline.damage, stored is not None and stored.candidates != result.candidates)
