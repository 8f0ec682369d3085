"""SMIC-E HS, with up to three events on a row; and SMIC, which is cut to the events and has no sheet."""

from pathlib import Path

from adsme_tf.databases.rows import Row, RowError
from adsme_tf.databases.sheets import read_sheet
from adsme_tf.databases.source import Source, clips_by_subject, subject_of, typed_subject, walk
from adsme_tf.databases.subjects import subject_number
from adsme_tf.events import Clip, Label
from adsme_tf.footage.frame_folders import numbered_images
from adsme_tf.footage.inputs import subfolders

_FPS = 100
_COLUMNS = {"subject": (), "name": ("Filename",), "emotion": ()} | {
    f"{end}{nth}": (f"{end}{nth}F",) for end in ("onset", "offset") for nth in ("", "2", "3")
}


def read_smic_e(root: Path, sheet: Path) -> Source:
    source, found = Source("smic-e", root), clips_by_subject(root)

    def clip_of(row: Row) -> Clip:
        subject, name = subject_of(row), row.text("name")
        # The high-speed camera's folders, not those of the two slower ones that ship beside it.
        folders = [p for p in found.get((subject, name.lower()), []) if not {"VIS_long", "NIR_long"} & set(p.parts)]
        path = next((inner for folder in folders for inner in walk(folder, 1) if numbered_images(inner)), None)
        if path is None and found:
            raise row.error(f"no folder for s{subject:02}/{name}")
        return Clip(f"s{subject:02}/{name}", path or root, typed_subject(row), _FPS)

    def labels_of(row: Row) -> list[Label]:
        labels = [row.label()]
        for nth in "23":
            if row.text(f"onset{nth}") not in ("", "0"):
                try:
                    label = row.label(f"onset{nth}", f"offset{nth}")
                    if label not in labels and not 0 < label.onset - labels[-1].offset < 60 * _FPS:
                        raise row.error(f"event {nth} cannot follow the one before, and is left out")
                    labels.append(label)
                except RowError as error:
                    source.problems.append(str(error))
        return labels

    table = read_sheet(sheet, _COLUMNS, ("subject", "name", "onset", "offset"), preferred="HS")
    source.notes, source.is_sheet_alone = table.notes, not found
    data = (row for row in table.rows if row.text("name") or row.text("onset").isdigit())  # notes may follow it
    source.add_rows(data, clip_of, labels_of)
    return source


def read_smic(root: Path, _: Path) -> Source:
    source = Source("smic", root, full_release="SMIC-E")
    for folder in walk(root):
        subject = subject_number(folder.parent.name)
        if folder.name == "micro" and subject is not None and folder.parent.parent.name not in ("VIS", "NIR"):
            for path in (path for emotion in subfolders(folder) for path in subfolders(emotion)):
                source.clips.append(
                    Clip(f"s{subject:02}/{path.name}", path, str(subject), _FPS, emotion=path.parent.name)
                )
    return source
