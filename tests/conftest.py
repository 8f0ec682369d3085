import os
from pathlib import Path

import pytest
from clips import EVENTS, frames_of, script
from hypothesis import HealthCheck, settings

import adsme_tf
from adsme_tf.cli.main import main
from adsme_tf.footage.writing import write_video

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder with real footage and the benchmark, which is not part of the project."""
    folder = Path(os.environ.get("ADSME_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "benchmark").is_dir():
        pytest.skip("the shared footage is not here")
    return folder


@pytest.fixture(scope="session")
def frames():
    """Five seconds at 30 fps with the two movements of `clips.EVENTS`."""
    return frames_of(script(EVENTS))


@pytest.fixture(scope="session")
def video(frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    write_video(path, frames, 30)
    return path


@pytest.fixture(scope="session")
def other_frames():
    """Another person, with the same two movements."""
    return frames_of(script(EVENTS), person=1)


@pytest.fixture(scope="session")
def other_video(other_frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "other.mp4"
    write_video(path, other_frames, 30)
    return path


@pytest.fixture(scope="session")
def result(video):
    return adsme_tf.spot(video)


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """Four people with eight labelled movements each."""
    return adsme_tf.synthesize(tmp_path_factory.mktemp("stand-in"), "manifest", subjects=4, clips=2)


@pytest.fixture(scope="module")
def cache(stand_in, tmp_path_factory):
    return adsme_tf.prepare(stand_in, tmp_path_factory.mktemp("cache"))


@pytest.fixture
def adsme(capsys):
    """Runs the command in this process, and gives its status, stdout and stderr."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def refused(adsme):
    """Asserts that a command fails with one line that holds each of some words."""

    def check(arguments, *words):
        status, _, error = adsme(*arguments)
        assert status == 1 and error.startswith("error: ") and error.count("\n") == 1, error
        assert all(str(word) in error for word in words), error

    return check
