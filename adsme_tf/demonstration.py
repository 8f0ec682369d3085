"""The demo: a public-domain portrait, animated with three known movements amid ordinary behaviour."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from adsme_tf.anatomy import Action
from adsme_tf.batch import spot_all
from adsme_tf.files import write_table
from adsme_tf.folders import open_folder
from adsme_tf.footage.writing import write_video
from adsme_tf.model_folder import holds
from adsme_tf.output.store import Results
from adsme_tf.progress import SILENT, Progress
from adsme_tf.synthesis.animator import Camera, animate
from adsme_tf.synthesis.portraits import load_portrait, portrait_files
from adsme_tf.synthesis.script import Movement, Script
from adsme_tf.synthesis.studio import label_of

VIDEO_FILE, LABELS_FILE = "demo.mp4", "planted.csv"
PLANTED = {
    "surprise": Movement(Action("AU1+2"), 2.0, 2.16, 2.4, 0.03),
    "positive": Movement(Action("AU12", "left"), 5.3, 5.44, 5.66, 0.03),
    "negative": Movement(Action("AU9"), 11.6, 11.73, 11.93, 0.025),
}
_ORDINARY = Script(
    seconds=14,
    expressions=[Movement(Action("AU12"), 7.2, 8.0, 10.2, 0.08, hold=1.0)],
    blinks=[(0.9, 0.25), (3.8, 0.3), (6.6, 0.22), (10.4, 0.3), (13.0, 0.25)],
    glances=[(3.1, 0.04), (4.5, -0.02), (9.0, 0j)],
    sway=0.04,
    flicker=0.005,
)


def demo_clip(folder: str | Path) -> Path:
    """Write the clip, with its planted movements in a manifest beside it, unless both are there already."""
    camera, script = Camera(), replace(_ORDINARY, events=list(PLANTED.values()))
    labels = [label_of(movement, camera.fps, emotion) for emotion, movement in PLANTED.items()]
    rows = [[VIDEO_FILE, label.onset, label.apex, label.offset, label.emotion] for label in labels]
    with open_folder(folder) as out:
        if not (out.root / LABELS_FILE).exists():
            out.check(VIDEO_FILE)
        # This is refused unless the manifest is the demo's, and then the clip beside it is too.
        out.write(LABELS_FILE, partial(write_table, header=["video", "onset", "apex", "offset", "emotion"], rows=rows))
        if not (out.root / VIDEO_FILE).exists():
            frames = animate(load_portrait(portrait_files()[0]), script, camera)
            out.write(VIDEO_FILE, partial(write_video, frames=frames, fps=camera.fps))
    return Path(folder) / VIDEO_FILE


def demo(out: str | Path, recognize: bool = False, progress: Progress = SILENT) -> Results:
    """Render the clip into `out` and spot it. `recognize` also trains a stand-in recogniser to label events."""
    out, recognizer = Path(out), None
    with open_folder(out, progress):
        if recognize:
            from adsme_tf.recognition.training import train_recognizer
            from adsme_tf.recognizer import Recognizer
            from adsme_tf.synthesis.stand_in import synthesize

            stand_in, model = (
                synthesize(out / "stand-in", "manifest", subjects=4, progress=progress),
                out / "recognizer",
            )
            is_trained = holds(model, "recognizer")
            recognizer = (
                Recognizer.load(model)
                if is_trained
                else train_recognizer(stand_in, model, protocols=(), progress=progress)
            )
        return spot_all(demo_clip(out).absolute(), out, recognizer=recognizer, progress=progress)
