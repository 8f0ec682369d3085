"""No command deletes or replaces a file that is not its own, or a finished result, or works beside another."""

import json
import os
import shutil
import subprocess
import sys

import h5py
import pytest
from clips import contents, copied, read_csv

import adsme_tf
from adsme_tf.errors import StorageError
from adsme_tf.folders import open_folder

NO_NETWORK = ["--preset", "flow"]


def put(folder, name, text="the user's own"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("export motion", "assets/consent.pdf"),
        ("export motion", "variables/variables.index"),
        ("export motion --replace", "saved_model.pb"),
        ("prepare VIDEO", "index.json"),
        ("prepare VIDEO", "unusable.txt"),
        ("train CACHE --preset flow --replace", "model.json"),
        ("train-recognizer STAND_IN --replace --no-validate", "model.json"),
        ("spot VIDEO", "events.csv"),
        ("spot VIDEO", "videos.csv"),
        ("spot VIDEO", "report.html"),
        ("spot VIDEO", "scores/index.json"),
        ("demo", "demo.mp4"),
        ("demo", "planted.csv"),
        ("reproduce STAND_IN --quick", "results.md"),
        ("reproduce STAND_IN --quick", "table1.csv"),
        ("synthesize", "notes.txt"),
    ],
)
def test_a_foreign_file_stops_a_command_and_stays(tmp_path, video, cache, stand_in, refused, command, name):
    put(tmp_path, name, '{"kind": "mine"}')
    places = {"VIDEO": video, "CACHE": cache.folder, "STAND_IN": stand_in}
    refused([*(places.get(word, word) for word in command.split()), "--out", tmp_path], tmp_path)
    assert contents(tmp_path) == {name: b'{"kind": "mine"}'}


def test_foreign_files_among_a_study_s_own_stay(video, tmp_path, adsme):
    adsme_tf.spot_all(video, tmp_path, "flow")
    [home] = (tmp_path / "report").iterdir()
    names = [f"report/{home.name}/notes.txt", "scores/0123456789abcdef.h5", "exports/clip.srt", "exports/mine.eaf"]
    for name in names:
        put(tmp_path, name)
    status, _, error = adsme("spot", video, "--out", tmp_path, "--model", "lbp", "--format", "srt,vtt")
    assert status == 1 and "clip.srt: adsme did not write" in error and (tmp_path / "exports/clip.vtt").is_file()
    assert "clip.srt is yours" in adsme("forget", "clip.mp4", "--from", tmp_path)[2]
    assert all(contents(tmp_path)[name] == b"the user's own" for name in names)


def test_a_finished_spotter_is_replaced_only_on_request(cache, tmp_path, adsme, refused):
    train = ["train", cache.folder, "--out", tmp_path, *NO_NETWORK]
    assert adsme(*train)[0] == adsme(*train)[0] == 0  # the same run again has nothing to replace
    for name in ("weights-0123456789ab.h5", ".checkpoints/mine.h5"):
        put(tmp_path, name)
    before = contents(tmp_path)
    refused([*train, "--test-subjects", "P2"], "finished model", "--replace")
    with pytest.raises(StorageError, match="replace=True"):
        adsme_tf.Spotter.load().save(tmp_path)
    assert contents(tmp_path) == before
    assert adsme(*train, "--test-subjects", "P2", "--replace")[0] == 0
    assert adsme_tf.Spotter.load(tmp_path).provenance["people"]["test"] == ["p02"]
    assert len(after := contents(tmp_path)) == 4 and list(after.values()).count(b"the user's own") == 2


def test_a_finished_recogniser_and_its_results_are_replaced_only_on_request(
    stand_in, video, other_video, tmp_path, adsme, refused
):
    train = ["train-recognizer", stand_in, "--no-validate", "--cache", tmp_path / "samples", "--out", tmp_path / "m"]
    recognize = ["recognize", "--model", tmp_path / "m", "--out", tmp_path / "out"]
    assert adsme(*train)[0] == adsme(*train)[0] == 0
    for clip in (video, other_video, copied(video, tmp_path / "moved.mp4")):
        assert adsme(*recognize, clip)[0] == 0
    assert [row["video"] for row in read_csv(tmp_path / "out/emotions.csv")] == ["clip.mp4", "other.mp4"]
    adsme_tf.spot_all(video, tmp_path / "out", "flow")
    adsme_tf.forget("clip.mp4", tmp_path / "out")
    assert [row["video"] for row in read_csv(tmp_path / "out/emotions.csv")] == ["other.mp4"]

    refused([*train, "--classes", "positive,negative"], "finished model", "--replace")
    assert adsme(*train, "--classes", "positive,negative", "--replace")[0] == 0
    refused([*recognize, video], "another recogniser", "--replace")
    assert adsme(*recognize, video, "--replace")[0] == 0 and len(read_csv(tmp_path / "out/emotions.csv")) == 1


def test_an_export_is_replaced_only_on_request_and_spares_what_was_put_in_it(tmp_path):
    spotter = adsme_tf.Spotter.load()
    spotter.export(tmp_path)
    put(tmp_path, "assets/consent.pdf")
    before = contents(spotter.export(tmp_path))
    spotter.network.convolutions.set_weights([0.5 * array for array in spotter.network.convolutions.get_weights()])
    shutil.rmtree(tmp_path / ".adsme")  # as the first release left its exports
    with pytest.raises(StorageError, match="another finished export"):
        spotter.export(tmp_path)
    assert contents(tmp_path) == before
    after = contents(spotter.export(tmp_path, replace=True))
    assert set(after) == set(before) and after != before and after["assets/consent.pdf"] == b"the user's own"


def test_the_tables_of_other_settings_are_replaced_only_on_request(stand_in, tmp_path, adsme, refused):
    command = ["reproduce", stand_in, "--out", tmp_path, "--quick", "--only"]
    tiny = [f"--set={change}" for change in ("features=lbp-top", "block_size=12", "window=6")]
    assert adsme(*command, "svm", *tiny)[0] == adsme(*command, "components", *tiny)[0] == 0
    assert all(title in (tmp_path / "results.md").read_text("utf-8") for title in ("Recognition", "Mixture components"))
    refused([*command, "svm"], "another source or settings", "--replace")
    assert adsme(*command, "svm", "--replace")[0] == 0 and not (tmp_path / "components.csv").exists()


def test_a_stand_in_keeps_what_the_user_made_of_it(tmp_path):
    adsme_tf.synthesize(tmp_path, "manifest", subjects=1, clips=1)
    put(tmp_path, "manifest.csv")
    (tmp_path / "videos/p01_1.mp4").unlink()
    adsme_tf.synthesize(tmp_path, "manifest", subjects=1, clips=1)
    assert (tmp_path / "manifest.csv").read_text() == "the user's own" and (tmp_path / "videos/p01_1.mp4").is_file()


@pytest.mark.parametrize("command", ["spot VIDEO --out", "report", "forget clip.mp4 --from", "prepare VIDEO --out"])
def test_a_second_command_on_one_folder_is_refused(video, tmp_path, command):
    adsme_tf.spot_all(video, tmp_path, "flow")
    before, words = contents(tmp_path), [video if word == "VIDEO" else word for word in command.split()]
    with open_folder(tmp_path):
        done = subprocess.run([sys.executable, "-m", "adsme_tf", *words, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and "another adsme command" in done.stderr and contents(tmp_path) == before


def test_two_commands_at_once_both_count_or_one_is_refused(video, other_video, tmp_path):
    command = [sys.executable, "-m", "adsme_tf", "spot", "--model", "flow", "--out", tmp_path]
    runs = {clip.name: subprocess.Popen([*command, clip]) for clip in (video, other_video)}
    done = {name for name, run in runs.items() if run.wait() == 0}
    assert done and {row["video"] for row in read_csv(tmp_path / "events.csv")} == done


@pytest.mark.parametrize(
    ("command", "room"),
    [
        ("prepare VIDEOS", 200_000),
        ("prepare VIDEOS --preset paper --jobs 2", 200_000),
        ("spot VIDEOS --model flow", 20_000),
        ("spot VIDEOS --model flow --no-report --format boris,mp4", 100_000),
        ("export motion", 100_000),
        ("synthesize --subjects 1 --clips 1", 2000),
    ],
)
def test_a_full_disk_gives_one_line(stand_in, tmp_path, command, room):
    """A limit on the size of a file fails writes as a full disk does."""
    resource = pytest.importorskip("resource")
    words = [stand_in / "videos" if word == "VIDEOS" else word for word in command.split()]
    done = subprocess.run(
        [sys.executable, "-m", "adsme_tf", *words, "--out", tmp_path],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # or the limit would cut Python's own files short
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "could not be written" in done.stderr and ".draft" not in done.stderr and not list(tmp_path.rglob(".draft*"))


def test_a_file_that_a_viewer_has_locked_is_not_damaged(video, tmp_path):
    [cached] = adsme_tf.prepare(video, tmp_path).clips
    with h5py.File(cached.file, "r+"):
        program = "import sys, adsme_tf; assert len(adsme_tf.open_cache(sys.argv[1]).clips[0].signals()) > 240"
        subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
        assert len(adsme_tf.open_cache(tmp_path).clips[0].signals()) > 240


def test_a_catalogue_cannot_name_a_file_outside_its_folder(video, tmp_path):
    adsme_tf.spot_all(video, out := tmp_path / "out", "flow")
    put(tmp_path, "mine.srt")
    index = json.loads((out / "scores/index.json").read_bytes())
    index["entries"][0]["stem"] = "../../mine"
    (out / "scores/index.json").write_text(json.dumps(index, indent=1))
    with pytest.raises(StorageError, match="outside"):
        adsme_tf.forget("clip.mp4", out)
    assert (tmp_path / "mine.srt").is_file()
