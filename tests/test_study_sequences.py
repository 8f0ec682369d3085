"""Random sequences of commands, reviews and interruptions on one folder lose no result, decision or foreign file."""

import json
import os
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from clips import EVENTS, encode, frames_of, read_csv, script, write_review
from hypothesis import given, settings
from hypothesis import strategies as st

import adsme_tf
from adsme_tf.errors import AdsmeError

NAMES = ["p1/a.mp4", "p2/a.mp4", "p3/b.mp4"]
FOREIGN = ["notes.txt", "scores/mine.h5", "report/consent.pdf", "exports/p1/mine.srt", "exports/coding.eaf"]

videos = st.sampled_from(NAMES)
# An interruption comes before the command's nth change to the folder.
interruptions = st.none() | st.integers(0, 12)
steps = st.one_of(
    st.tuples(st.just("spot"), st.lists(videos, min_size=1, max_size=2, unique=True), st.booleans(), interruptions),
    st.tuples(
        st.just("report"), st.sampled_from([None, 0.5, 1.5]), st.sampled_from(["", "srt", "json"]), interruptions
    ),
    st.tuples(st.just("forget"), videos, interruptions),
    st.tuples(
        st.just("review"),
        videos,
        st.integers(0, 1),
        st.sampled_from(["accepted", "rejected"]),
        st.booleans(),
        interruptions,
    ),
    st.tuples(st.just("put"), st.sampled_from(FOREIGN)),
    st.tuples(st.just("edit")),
)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """The videos' folder, and each one's result when it is spotted alone."""
    folder = tmp_path_factory.mktemp("footage")
    for seed, name in enumerate(NAMES):
        (folder / name).parent.mkdir()
        encode(folder / name, frames_of(script(EVENTS, 4.4, seed=seed), person=seed % 2))
    alone = adsme_tf.spot_all(folder, tmp_path_factory.mktemp("alone"), "flow", page=False)
    assert alone.videos == NAMES and all(len(result.events) == 2 for result in alone)
    return folder, dict(zip(NAMES, alone))


@contextmanager
def interrupted_at(count):
    """As a kill would: from that moment on, no file is renamed or deleted, so nothing is tidied up either."""
    changes = iter(range(10**9 if count is None else count))

    def guarded(change):
        def call(*arguments, **options):
            if next(changes, None) is None:
                raise KeyboardInterrupt
            return change(*arguments, **options)

        return call

    def unlink(path, missing_ok=False):
        return guarded(os.unlink)(path) if os.path.lexists(path) or not missing_ok else None

    with (
        suppress(KeyboardInterrupt),
        mock.patch("os.replace", guarded(os.replace)),
        mock.patch.object(Path, "unlink", unlink),
    ):
        yield


class Study:
    """The commands, beside a plain model of what the folder must hold."""

    def __init__(self, out, alone):
        self.out, self.alone = out, alone
        self.verdicts, self.foreign, self.edits = {}, set(), 0  # verdicts by video, and then by event
        self.threshold = None

    def run(self, interruption, command):
        """An interrupted command must leave what was there, and is then given again."""
        if interruption is not None:
            with interrupted_at(interruption), suppress(AdsmeError):
                command()
            self.check_nothing_is_lost()
        return command()

    def spot(self, names, page, interruption):
        results = self.run(interruption, lambda: adsme_tf.spot_all(names, self.out, "flow", page=page))
        assert results.videos == names and results.failures == []
        self.verdicts = {name: {} for name in names} | self.verdicts

    def report(self, threshold, kind, interruption):
        if self.verdicts:
            assert self.run(interruption, lambda: adsme_tf.report(self.out, None, threshold, kind)).failures == []
            self.threshold = threshold or self.threshold

    def forget(self, name, interruption):
        if self.verdicts.pop(name, None) is not None:
            with interrupted_at(interruption):
                adsme_tf.forget(name, self.out)
            self.check_nothing_is_lost()
            if name in [entry.name for entry in adsme_tf.load_results(self.out).catalogue.entries]:
                adsme_tf.forget(name, self.out)
            for path in self.out.rglob("*"):
                assert path.is_dir() or name.encode() not in path.read_bytes(), path

    def review(self, name, event, verdict, in_the_folder, interruption):
        if name in self.verdicts and self.verdicts[name].get(event) != verdict:
            self.verdicts[name].pop(event, None)
            # A row that the folder's review has held before is not a new decision, so each has a note of its own.
            path = self.out / "review.csv" if in_the_folder else self.out.with_name("elsewhere.csv")
            write_review(path, self.alone[name], [(self.alone[name].events[event], verdict)])
            header, row = path.read_text().splitlines()
            path.write_text(f"{header},note\n{row},{len(self.verdicts[name])} {os.urandom(4).hex()}\n")
            self.run(interruption, lambda: adsme_tf.report(self.out, review=None if in_the_folder else path))
            self.verdicts[name][event] = verdict

    def put(self, name):
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        (self.out / name).write_text(name)
        self.foreign.add(name)

    def edit(self):
        if self.verdicts:
            self.edits += 1
            with open(self.out / "events.csv", "a") as file:
                file.write(f"my remark {self.edits}\n")
            adsme_tf.report(self.out)

    def check_nothing_is_lost(self):
        assert all((self.out / name).read_text() == name for name in self.foreign)
        tables = "".join(path.read_text() for path in self.out.glob("events*.csv"))
        assert all(f"my remark {edit + 1}\n" in tables for edit in range(self.edits))
        found = {result.clip.name: result for result in adsme_tf.load_results(self.out)} if self.verdicts else {}
        for name, verdicts in self.verdicts.items():
            assert found[name].candidates == self.alone[name].candidates
            decided = {event.onset: event.decision for event in found[name].events + found[name].rejected}
            assert all(decided[self.alone[name].events[event].onset] == v for event, v in verdicts.items())

    def check_the_tables(self):
        if not (self.out / "videos.csv").exists():
            return
        assert sorted(row["video"] for row in read_csv(self.out / "videos.csv")) == sorted(self.verdicts)
        wanted = {name: self.alone[name].above(self.threshold or self.alone[name].threshold) for name in self.verdicts}
        rows = sorted((row["video"], int(row["onset"])) for row in read_csv(self.out / "events.csv"))
        assert rows == sorted((name, event.onset) for name, events in wanted.items() for event in events)
        if (path := self.out / "exports/events.json").exists():
            rejected = {video["video"]: len(video["rejected"]) for video in json.loads(path.read_bytes())["videos"]}
            assert rejected == {name: list(own.values()).count("rejected") for name, own in self.verdicts.items()}
        assert len(list(self.out.glob("scores/[0-9a-f]*.h5"))) == len(self.verdicts) and not list(
            self.out.rglob(".draft*")
        )


@pytest.fixture(scope="module")
def scored_once():
    """Scoring a video takes most of a step, and always gives the same."""
    score = adsme_tf.Spotter.score
    once = cache(lambda path: score(adsme_tf.Spotter.load("flow"), adsme_tf.events.Clip(path.name, path)))
    with mock.patch.object(adsme_tf.Spotter, "score", lambda _, clip, watch=None: once(clip.path)):
        yield


@settings(max_examples=int(os.environ.get("ADSME_SEQUENCES", 30)))
@given(st.lists(videos, min_size=1, unique=True), interruptions, st.lists(steps, min_size=6, max_size=14))
def test_nothing_is_ever_lost(footage, scored_once, first, interruption, sequence):
    folder, alone = footage
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        study = Study(Path(scratch) / "out", alone)
        for command, *arguments in [("spot", first, True, interruption), *sequence]:
            getattr(study, command)(*arguments)
            study.check_nothing_is_lost()
            study.check_the_tables()
