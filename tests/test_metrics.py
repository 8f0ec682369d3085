"""The measures against the field's worked cases, brute force and scikit-learn."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import adsme_tf
from adsme_tf.evaluation.metrics import Confusion, Counts, f1_interval, match, shifts
from adsme_tf.events import Label

intervals = st.lists(st.builds(lambda a, n: Label(a, a + n), st.integers(0, 20), st.integers(0, 12)), max_size=5)


@pytest.fixture
def score(tmp_path):
    def run(labels, events):
        (tmp_path / "labels.csv").write_text(labels, "utf-8")
        (tmp_path / "events.csv").write_text(events, "utf-8")
        return adsme_tf.score(tmp_path / "labels.csv", tmp_path / "events.csv")

    return run


@pytest.mark.parametrize(
    ("labels", "events", "counts"),
    [
        ([(10, 19)], [(10, 14)], (1, 0, 0)),
        ([(10, 19)], [(10, 13)], (0, 1, 1)),
        ([(10, 19)], [(10, 19), (10, 19)], (1, 1, 0)),
        ([(0, 4), (5, 9)], [(0, 9)], (1, 0, 1)),
    ],
)
def test_the_challenge_s_cases(score, labels, events, counts):
    tables = ("video,onset,offset\n" + "".join(f"a,{x},{y}\n" for x, y in rows) for rows in (labels, events))
    assert score(*tables).counts == Counts(*counts)


@given(intervals, intervals)
def test_matching_is_maximal(labels, events):
    def hits(a, b):
        a, b = (set(range(x.onset, x.offset + 1)) for x in (a, b))
        return len(a & b) >= 0.5 * len(a | b)

    few, many = sorted((labels, events), key=len)
    pairs = match(labels, events)
    assert len(pairs) == max(sum(map(hits, few, order)) for order in permutations(many))
    assert all(hits(labels[i], events[j]) for i, j in pairs) and len({j for _, j in pairs}) == len(pairs)


def test_every_video_counts(score):
    labels = "video,onset,offset,type\na.mp4,10,19,micro\nb.mp4,10,19,micro\nc.mp4,,,\na.mp4,50,99,macro\n"
    found = score(labels, "vid,onset,offset,type\na,10,19,me\na,50,99,me\nc,1,9,me\nd,1,9,me\nb,30,90,mae\n")
    assert found.counts == Counts(1, 3, 1) and "such as d" in found.notes[0]
    assert score(labels, "video,onset,offset\n").counts == Counts(0, 0, 2)


def test_videos_of_one_name_are_told_apart(score):
    labels = "video,subject,onset,offset\nsub01/EP02,1,10,19\nsub02/EP02,2,40,49\n"
    assert score(labels, "subject,video,onset,offset\ns02,EP02,40,49\n01,EP02,40,49\n").counts == Counts(1, 1, 1)
    assert score(labels, "video,onset,offset\nC:\\raw\\sub02\\EP02.avi,40,49\n").counts == Counts(1, 0, 1)
    with pytest.raises(adsme_tf.AdsmeError, match="EP02 may be sub01/EP02 or sub02/EP02"):
        score(labels, "video,onset,offset\nEP02,40,49\n")


def test_an_unusable_prediction_stops_the_score(score):
    with pytest.raises(adsme_tf.AdsmeError, match="events.csv, row 2"):
        score("video,onset,offset\na,1,9\n", "video,onset,offset\na,1.5,9\n")


def test_strs(score, adsme, tmp_path):
    labels = "video,onset,offset,emotion\na,0,9,happiness\na,20,29,disgust\na,40,49,fear\na,60,69,surprise\n"
    found = score(labels, "video,onset,offset,emotion\na,0,9,positive\na,20,29,negative\na,40,49,positive\n")
    precision, recall = (0.5 + 1 + 0) / 3, (1 + 0.5 + 0) / 3  # surprise is labelled and has no hit
    assert found.strs == pytest.approx(6 / 7 * 2 * precision * recall / (precision + recall))
    assert (
        json.loads(adsme("score", tmp_path / "labels.csv", tmp_path / "events.csv", "--json")[1])["strs"] == found.strs
    )


def test_the_recognition_case():
    confusion = Confusion.of(["a"] * 9 + ["b"], ["a"] * 10)
    assert (confusion.accuracy, confusion.uar, confusion.uf1) == pytest.approx((0.9, 0.5, 0.474), abs=5e-4)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_recognition_measures_are_scikit_learn_s(pairs):
    truth, given = zip(*pairs)
    options = {"labels": sorted(set(truth)), "average": "macro", "zero_division": 0}
    confusion = Confusion.of(truth, given)
    assert confusion.uf1 == pytest.approx(metrics.f1_score(truth, given, **options))
    assert confusion.uar == pytest.approx(metrics.recall_score(truth, given, **options))


def test_the_mean_average_shift():
    assert shifts([Label(10, 30), Label(80, 90)], [Label(0, 11), Label(14, 28), Label(50, 60)]) == [3]


def test_the_interval_resamples_people():
    assert f1_interval([Counts(5, 5, 5)]) is None and f1_interval([Counts(5, 5, 5)] * 4) == (0.5, 0.5)
    low, high = f1_interval([Counts(10, 0, 0), Counts(0, 10, 10)] * 50)
    assert (low, high) == pytest.approx((0.5 - 1.96 * np.sqrt(0.25 / 100), 0.5 + 1.96 * np.sqrt(0.25 / 100)), abs=0.02)
