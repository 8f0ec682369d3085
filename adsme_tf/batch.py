"""Spotting one video in memory, or many into an output folder."""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from adsme_tf.errors import AdsmeError, FootageError, StorageError
from adsme_tf.events import Clip
from adsme_tf.files import checksum, clear_drafts, fingerprint, short_hash
from adsme_tf.footage.excerpts import Film
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.inputs import Paths, find_clips
from adsme_tf.footage.pictures import numbered_images
from adsme_tf.footage.tracking import Step
from adsme_tf.output import exports, pages
from adsme_tf.output.publishing import open_review, publish
from adsme_tf.output.store import SCORES, Gate, Results, load_result, save_result
from adsme_tf.parallel import in_parallel
from adsme_tf.postprocess.calibration import check_rate
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result
from adsme_tf.spotter import Spotter

if TYPE_CHECKING:
    from adsme_tf.recognizer import Recognizer

Model = str | Path | Spotter | None


def spot(
    video: str | Path,
    model: Model = None,
    *,
    fps: float | None = None,
    shot_at: float | None = None,
    face: int | None = None,
    false_alarms: float | None = None,
    baseline: Paths | None = None,
    recognizer: "str | Path | Recognizer | None" = None,
) -> Result:
    """Find the events in one video, or in a frame folder of `fps` frames a second. Nothing is written.

    A file that is cut short gives what could be read, and says so in `notes`. `spot_all` explains the options.
    """
    clips = find_clips(video, fps, face, shot_at)
    if len(clips) > 1:
        raise FootageError(f"{video}: holds {len(clips)} videos; use spot_all for several")
    job = _Job.of(model, false_alarms, find_clips(baseline, fps, face, shot_at) if baseline else [], recognizer)
    return job.gate.applied(job.spot(clips[0]))


def spot_all(
    inputs: Paths,
    out: str | Path,
    model: Model = None,
    *,
    fps: float | None = None,
    shot_at: float | None = None,
    face: int | None = None,
    false_alarms: float | None = None,
    baseline: Paths | None = None,
    recognizer: "str | Path | Recognizer | None" = None,
    formats: str | Iterable[str] = (),
    page: bool = True,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Results:
    """Spot videos, folders of videos and frame folders into `out`, skipping those that are done and unchanged.

    `fps` is the rate of frame folders, and `shot_at` the true rate of videos that were saved in slow motion. `face`
    counts from 1 at the picture's left, `false_alarms` is in events a minute of normal footage, and `baseline` is
    ordinary footage of the same person. A bad input stops no other: it is listed in the results' `failures`.
    """
    out, formats = Path(out), exports.parse_formats(formats)
    if out.exists() and not out.is_dir():
        raise StorageError(f"{out}: the output must be a folder, and this is a file")
    clips, review = find_clips(inputs, fps, face, shot_at, skip=out), open_review(out)
    ordinary = find_clips(baseline, fps, face, shot_at) if baseline else []
    job = replace(_Job.of(model, false_alarms, ordinary, recognizer), page=page)
    if fps and not any(clip.path.is_dir() for clip in clips + ordinary):
        progress.say("--fps is for folders of frames; give the true rate of slow-motion videos with --shot-at")
    clear_drafts(out, SCORES, f"{pages.PICTURES}/*", f"{exports.EXPORTS}/**")
    here = scheduler is None and (jobs == 1 or len(clips) == 1)
    # Workers have a working directory of their own.
    tasks = [
        (c if here else replace(c, path=c.path.absolute()), job, out.absolute(), progress if here else SILENT)
        for c in clips
    ]
    finished = in_parallel(_store, tasks, jobs, scheduler)
    outcomes = dict(finished if here else progress.each("Spotting", finished, len(clips)))
    videos, failures = [], []
    for index, outcome in sorted(outcomes.items()):
        file, failure = (None, str(outcome)) if isinstance(outcome, AdsmeError) else outcome
        videos += [(clips[index].name, file)] if file else []
        failures += [failure] if failure else []
    results = Results(out, videos, job.gate, failures)
    return publish(results, formats, page, review, progress) if videos else results


@dataclass(frozen=True)
class _Job:
    """What is the same for every video of a run."""

    spotter: Spotter
    recognizer: "Recognizer | None"
    gate: Gate
    page: bool = False

    @staticmethod
    def of(
        model: Model,
        false_alarms: float | None,
        baseline: list[Clip],
        recognizer: "str | Path | Recognizer | None",
    ) -> "_Job":
        if false_alarms is not None:
            check_rate(false_alarms)
        spotter, labeller = Spotter.load(model), None
        if recognizer is not None:
            from adsme_tf.recognizer import Recognizer

            labeller = Recognizer.load(recognizer)
        spotter = spotter.fitted_to(baseline) if baseline else spotter
        return _Job(spotter, labeller, Gate(false_alarms))

    def spot(self, clip: Clip, watch: Callable[[Step], None] | None = None, film: Film | None = None) -> Result:
        result = self.spotter.spot(clip, watch=watch)
        return self.recognizer.label(result, film) if self.recognizer else result


def _store(clip: Clip, job: _Job, out: Path, progress: Progress) -> tuple[str, str]:
    """Score a clip unless that is done already. Gives its file in `scores`, and why it ended early if it did."""
    footage = Footage(clip.path, clip.fps)
    seconds = footage.expected_seconds()
    path = clip.path.resolve()
    file = out / SCORES / f"{short_hash(str(path))}.h5"
    source = fingerprint(path)
    recipe = short_hash(
        file.name, source, clip.fps, clip.face, job.spotter.identity, job.recognizer and job.recognizer.identity
    )
    with suppress(StorageError):
        if (stored := load_result(file)).provenance["recipe"] == recipe:
            return file.name, stored.timeline.damage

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
        provenance = result.provenance | {"source": source, "recipe": recipe, "recording": _recording(clip)}
        result = replace(result, clip=replace(clip, path=path), provenance=provenance)
        save_result(file, result)
        if job.page:
            pages.add_pictures(job.gate.applied(result), out, [], film)
    return file.name, result.timeline.damage


def _recording(clip: Clip) -> str:
    """What a review's decisions belong to. The letter keeps a spreadsheet from taking it for a number."""
    files = list(numbered_images(clip.path).values()) if clip.path.is_dir() else [clip.path]
    return f"r{short_hash(checksum(files), clip.face)}"
