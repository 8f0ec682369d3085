"""How well planted movements are found: accuracy.py BENCHMARK WORK [--normal CACHE] [--model FOLDER]

Prints the tables of docs/figures.md. BENCHMARK holds the four given tracks, and WORK takes caches and made videos.
CACHE is the motion-cache that data_prep/bundled_models.py leaves; with it, the default model is also taken apart.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tracks import CHANGES, GIVEN, Track, changed, own_events, own_portraits

from adsme_tf import Event, Result, Spotter, open_cache, prepare, train
from adsme_tf.databases.source import Source
from adsme_tf.databases.splits import Split
from adsme_tf.evaluation.metrics import Counts, iou, match, resampled_ratio
from adsme_tf.evaluation.tables import Table
from adsme_tf.events import Clip, Label
from adsme_tf.postprocess.pulses import Weighing
from adsme_tf.spotter import BUNDLED_MODELS, calibration_of
from adsme_tf.training.cache import Cache

NEAR = 0.6  # eye spans from a moved point
RATES = (0.5, 1.0, 2.0, 5.0, 10.0)


@dataclass(frozen=True)
class Outcome:
    """One video under one threshold."""

    result: Result
    labels: list[dict[str, Any]]
    hits: list[Event | None]  # for each label

    @staticmethod
    def of(result: Result, track: Track) -> "Outcome":
        labels, events = track.labels_of({"video": result.clip.name}), result.events
        pairs = dict(match([Label(int(row["onset"]), int(row["offset"])) for row in labels], events))
        return Outcome(result, labels, [events[pairs[i]] if i in pairs else None for i in range(len(labels))])

    @property
    def counts(self) -> Counts:
        hits = sum(hit is not None for hit in self.hits)
        return Counts(hits, len(self.result.events) - hits, len(self.labels) - hits)

    @property
    def minutes(self) -> float:
        return self.result.timeline.seconds / 60


Run = dict[str, list[Outcome]]  # by track


class Bench:
    def __init__(self, given: Path, work: Path) -> None:
        self.work, self.tracks = work, {name: Track.read(given / name) for name in GIVEN}
        self.tracks["own shapes, animated"] = own_portraits(self.tracks["portraits"], work / "own portraits")
        self.tracks["own shapes, real"] = own_events(self.tracks["still"], work / "own still")

    def cache(self, track: Track, spotter: Spotter) -> Cache:
        clips = [Clip(video["video"], track.path(video), video["source"]) for video in track.videos]
        folder = self.work / "caches" / track.folder.name / spotter.settings.name
        return prepare(Source("videos", track.folder, clips), folder, spotter.settings, jobs=0)

    def run(self, spotter: Spotter, weighings: list[Weighing], normal: Cache | None = None) -> Iterator[Run]:
        """One run for each weighing. With `normal` footage, each gets a gate of its own."""
        caches = {name: self.cache(track, spotter) for name, track in self.tracks.items()}
        scored = {
            c.file: spotter.score(c) for cache in (*caches.values(), *filter(None, [normal])) for c in cache.clips
        }
        for weighing in weighings:
            gated = spotter
            if normal:
                results = (spotter.decide(c.clip, scored[c.file], weighing) for c in normal.clips)
                gated = replace(spotter, calibration=calibration_of(results))
            yield {
                name: [
                    Outcome.of(gated.decide(c.clip, scored[c.file], weighing), self.tracks[name]) for c in cache.clips
                ]
                for name, cache in caches.items()
            }

    def regated(self, run: Run, change: Callable[[Result], Result], names: tuple[str, ...] = GIVEN) -> list[Outcome]:
        return [Outcome.of(change(outcome.result), self.tracks[name]) for name in names for outcome in run[name]]


def total(outcomes: list[Outcome]) -> Counts:
    return sum((outcome.counts for outcome in outcomes), Counts())


def false_rate(outcomes: list[Outcome]) -> float:
    return total(outcomes).false / sum(outcome.minutes for outcome in outcomes)


def headline(runs: dict[str, Run]) -> Table:
    rows = []
    for method, run in runs.items():
        for name, outcomes in run.items():
            hits = [(o, label, hit) for o in outcomes for label, hit in zip(o.labels, o.hits) if hit]
            shifts = [
                500
                * o.result.timeline.interval
                * (abs(hit.onset - int(row["onset"])) + abs(hit.offset - int(row["offset"])))
                for o, row, hit in hits
            ]
            places = [is_near(row, hit) for _, row, hit in hits if row.get("centres")]
            counts = total(outcomes)
            means = [float(np.mean(values)) if values else None for values in (shifts, places)]
            rows.append([method, name, counts.f1, counts.precision, counts.recall, false_rate(outcomes), *means])
            rows[-1].append(best_f1(outcomes))
    header = ["method", "track", "F1", "precision", "recall", "false a minute", "shift, ms", "place", "best F1"]
    return Table("", "With each method's default threshold", header, rows)


def best_f1(outcomes: list[Outcome]) -> float:
    """At whichever threshold suits this track best: what the method could do, and no user could know."""
    marks = []
    for outcome in outcomes:
        labels = [Label(int(row["onset"]), int(row["offset"])) for row in outcome.labels]
        hits = {index for _, index in match(labels, outcome.result.candidates)}
        marks += [(event.score, index in hits) for index, event in enumerate(outcome.result.candidates)]
    found = np.cumsum([hit for _, hit in sorted(marks, reverse=True)])
    return float(np.max(2 * found / (np.arange(1, len(found) + 1) + sum(len(o.labels) for o in outcomes)), initial=0))


def is_near(label: dict[str, Any], event: Event) -> bool:
    centres = (tuple(map(float, centre.split(":"))) for centre in label["centres"].split())
    return min(math.dist((event.x, event.y), centre) for centre in centres) <= NEAR * float(label["eye_span"])


def recall_at(bench: Bench, run: Run, rate: float) -> float:
    """On the given tracks together, at the lowest threshold that gives no more than `rate` false events a minute."""
    everything = bench.regated(run, lambda result: result.with_threshold(0))
    false = sorted((e.score for o in everything for e in o.result.events if e not in o.hits), reverse=True)
    allowed = int(rate * sum(outcome.minutes for outcome in everything))
    least = false[allowed] if allowed < len(false) else 0
    return float(np.mean([bool(hit and hit.score > least) for outcome in everything for hit in outcome.hits]))


def trade_off(bench: Bench, runs: dict[str, Run]) -> Table:
    rows = [[method, *(recall_at(bench, run, rate) for rate in RATES)] for method, run in runs.items()]
    return Table("", "Recall against false events a minute", ["method", *(f"{rate:g}" for rate in RATES)], rows)


def recall_by(title: str, runs: dict[str, Run], names: tuple[str, ...], group: Callable[[Outcome, dict], Any]) -> Table:
    found: dict[Any, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for method, run in runs.items():
        for outcome in (outcome for name in names for outcome in run[name]):
            for label, hit in zip(outcome.labels, outcome.hits):
                found[group(outcome, label)][method].append(hit is not None)
    rows = [
        [key, len(by["motion"]), *(float(np.mean(by[method])) for method in runs)]
        for key, by in sorted(found.items())
        if key
    ]
    return Table("", f"Recall by {title}", [title, "events", *runs], rows)


def band(value: float, edges: tuple[float, ...]) -> str:
    index = min(max(int(np.searchsorted(edges, value, "right")), 1), len(edges) - 1)
    return f"{edges[index - 1]:.1f}-{edges[index]:.1f}"


def breakdowns(runs: dict[str, Run]) -> Iterator[Table]:
    def seconds(outcome: Outcome, label: dict) -> float:
        return (int(label["offset"]) - int(label["onset"])) * outcome.result.timeline.interval

    own = ("own shapes, animated", "own shapes, real")
    yield recall_by(
        "size, % of the eye span", runs, GIVEN, lambda _, row: band(100 * float(row["size"]), (1.2, 1.6, 2.5, 4.5))
    )
    yield recall_by("duration, s", runs, GIVEN, lambda o, row: band(seconds(o, row), (0.0, 0.1, 0.2, 0.4, 0.6)))
    yield recall_by("frame rate", runs, GIVEN, lambda o, _: round(1 / o.result.timeline.interval))
    yield recall_by("own shape", runs, own, lambda _, row: row["shape"])
    yield recall_by("own action", runs, own, lambda _, row: row["shape"] and row["action"])
    yield recall_by("person", runs, (*GIVEN, own[0]), lambda o, _: person_of(o))


def person_of(outcome: Outcome) -> str:
    """Sources are named after their person first, and a GRID speaker has a number too."""
    parts = outcome.result.clip.subject.split("_")
    return "_".join(parts[: 2 if parts[0] == "grid" else 1])


def gate(bench: Bench, run: Run) -> Table:
    rows = []
    for rate in RATES:
        row: list[object] = [f"{rate:g}"]
        for names in (("still",), ("active",), ("portraits", "fast"), GIVEN):
            outcomes = bench.regated(run, partial(Result.with_false_alarms, per_minute=rate), names)
            people = defaultdict(list)
            for outcome in outcomes:
                people[person_of(outcome)].append(outcome)
            sums = [(total(own).false, sum(outcome.minutes for outcome in own)) for own in people.values()]
            low, high = resampled_ratio(*zip(*sums))
            row.append(f"{false_rate(outcomes):.1f} ({low:.1f}-{high:.1f})")
        rows.append(row)
    header = ["--false-alarms", "still", "active", "portraits and fast", "all"]
    return Table("", "False events a minute on unseen people, with 95% intervals", header, rows)


def robustness(bench: Bench, spotter: Spotter, run: Run) -> Table:
    before, rows = {outcome.result.clip.name: outcome.result.events for outcome in run["portraits"]}, []
    for change in CHANGES:
        cache = bench.cache(changed(bench.tracks["portraits"], change, bench.work / change), spotter)
        pairs = [(before[cached.clip.name], spotter.spot_cached(cached).events) for cached in cache.clips]
        kept = sum(any(iou(event, other) >= 0.5 for other in new) for old, new in pairs for event in old)
        counts = [sum(len(pair[side]) for pair in pairs) for side in (0, 1)]
        rows.append([change, counts[0], counts[0] - kept, counts[1] - kept])
    return Table("", "Changing the picture", ["change", "events before", "lost", "new"], rows)


def ablation(bench: Bench, spotter: Spotter, normal: Cache) -> Table:
    weighings = {
        "the default": Weighing(),
        "likelihood alone": Weighing(likelihood=1),
        "no likelihood (flow)": Weighing(likelihood=0),
        "no calm before and after": Weighing(flanks=0),
        "no speech term": Weighing(speech=0),
        "no blink term": Weighing(eyes=0),
        "no head term": Weighing(head=0),
        "no adapting to each muscle's noise": Weighing(usual=0),
        "no adapting to the video's level of scores": Weighing(level=0),
        "no limit on size": Weighing(large=1e3),
    }
    runs = dict(zip(weighings, bench.run(spotter, list(weighings.values()), normal)))
    settings, split = spotter.settings, Split(**{k: tuple(v) for k, v in spotter.provenance["people"].items()})
    blank = replace(settings, conv_epochs=0, recurrent_epochs=0, whole_epochs=0)
    others = {
        "GMMs for the density network": replace(spotter, settings=replace(settings, density="gmm")),
        "joint training, 3 epochs": trained(normal, bench.work / "joint", replace(settings, joint_epochs=3), split),
        "untrained autoencoder, density fitted to it": trained(normal, bench.work / "untrained", blank, split),
        "untrained weights throughout": trained(normal, bench.work / "blank", replace(blank, mdn_epochs=0), split),
    }
    runs |= {name: next(bench.run(other, [Weighing()], normal)) for name, other in others.items()}
    rows = [
        [name, *(total(outcomes).f1 for outcomes in run.values()), recall_at(bench, run, 2)]
        for name, run in runs.items()
    ]
    header = ["variant", *bench.tracks, "recall at 2 false a minute"]
    return Table("", "F1 without each part, each variant with its own gate at the default rate", header, rows)


def trained(normal: Cache, folder: Path, settings: Any, split: Split) -> Spotter:
    return Spotter.load(folder) if (folder / "model.json").exists() else train(normal, folder, settings, split)


def tables(given: Path, work: Path, normal: Path | None, models: list[str]) -> Iterator[Table]:
    bench, spotters = Bench(given, work), {name: Spotter.load(name) for name in (*BUNDLED_MODELS, *models)}
    runs = {name: next(bench.run(spotter, [Weighing()])) for name, spotter in spotters.items()}
    yield headline(runs)
    yield trade_off(bench, runs)
    yield from breakdowns(runs)
    yield gate(bench, runs["motion"])
    yield robustness(bench, spotters["motion"], runs["motion"])
    if normal:
        yield ablation(bench, spotters["motion"], open_cache(normal))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--normal", type=Path)
    parser.add_argument("--model", action="append", default=[], help="another model to set beside the bundled three")
    arguments = parser.parse_args()
    for table in tables(arguments.benchmark, arguments.work, arguments.normal, arguments.model):
        print(table.markdown(), flush=True)
