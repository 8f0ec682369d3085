"""CK+: posed sequences from neutral to peak, some of them with an emotion file."""

from pathlib import Path

from adsme_tf.databases.source import Source, clips_by_subject
from adsme_tf.events import Clip
from adsme_tf.footage.frame_folders import numbered_images
from adsme_tf.footage.pictures import visible_files

EMOTIONS = ("neutral", "anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")
_FPS = 30


def read_ck(root: Path, _: Path) -> Source:
    source = Source("ck+", root, full_release="a micro-expression database, since CK+ is posed")
    for (subject, name), folders in clips_by_subject(root).items():
        folders = [folder for folder in folders if folder.is_dir()]
        frames = next((folder for folder in folders if numbered_images(folder)), None)
        texts = (file for folder in folders for file in visible_files(folder, frozenset({".txt"})))
        code = next((file for file in texts if file.stem.endswith("_emotion")), None)
        if code is None:
            continue
        try:
            emotion = EMOTIONS[int(float(code.read_bytes()))]
        except (ValueError, IndexError):
            source.problems.append(f"{code}: not an emotion code from 0 to 7")
            continue
        if frames is None:
            source.problems.append(f"{code}: no frames for this sequence")
        else:
            source.clips.append(Clip(f"S{subject:03}/{name}", frames, str(subject), _FPS, emotion=emotion))
    return source
