"""The command as a new process, and the layering of the package."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from clips import read_csv

import adsme_tf


def test_the_demo_finds_its_planted_movements_quietly(tmp_path):
    done = subprocess.run([sys.executable, "-m", "adsme_tf", "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and "found: 3 of 3. Other events: 0." in done.stdout
    movements = [row["movement"] for row in read_csv(tmp_path / "adsme-demo/events.csv")]
    assert movements == ["brows up", "left lip corner up", "nose wrinkled"]


def test_a_demo_that_fails_gives_the_cause(tmp_path, monkeypatch, refused):
    monkeypatch.setattr("adsme_tf.footage.tracking.find_faces", lambda *_, **__: [])
    refused(["demo", "--out", tmp_path], "demo.mp4", "no face")


@pytest.mark.parametrize(
    "command", ["--help", "score labels.csv labels.csv", "prepare clip.mp4 --out cache", "spot gone.mp4"]
)
def test_tensorflow_is_loaded_only_where_it_is_needed(tmp_path, video, command):
    (tmp_path / "labels.csv").write_text("video,onset,offset\na,1,5\n")
    (tmp_path / "clip.mp4").symlink_to(video)
    arguments = [sys.executable, "-X", "importtime", "-m", "adsme_tf", *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == ("gone" in command) and "tensorflow" not in done.stderr and "Traceback" not in done.stderr


def test_the_default_folder_is_named_after_the_video(video, tmp_path, monkeypatch, adsme):
    monkeypatch.chdir(tmp_path)
    status, output, _ = adsme("spot", video)
    assert status == 0 and "left lip corner up" in output and (tmp_path / "clip-adsme/report.html").is_file()
    assert "does not detect lies" in " ".join(adsme("--help")[1].split())


def test_every_public_name_loads():
    assert all(getattr(adsme_tf, name) for name in adsme_tf.__all__)


def test_imports_flow_one_way():
    root, needs = Path(adsme_tf.__file__).parent, {}
    for path in root.rglob("*.py"):
        imports = [node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.ImportFrom)]
        name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        needs[name] = {f"{node.module}{part}" for node in imports for part in ("", *(f".{a.name}" for a in node.names))}
    TopologicalSorter(needs).prepare()  # raises on a cycle
    for name, imported in needs.items():
        if name.split(".")[1] in ("footage", "databases", "postprocess", "features", "output", "synthesis"):
            assert not any(
                module.startswith(("adsme_tf.networks", "adsme_tf.training", "adsme_tf.cli")) for module in imported
            )
