"""Each database's reader, on a stand-in with its layout and quirks; and label sheets as people save them."""

import io
import shutil

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adsme_tf
from adsme_tf.databases import worksheets
from adsme_tf.databases.layouts import read_source
from adsme_tf.databases.rows import Row
from adsme_tf.databases.splits import default_split, leave_one_subject_out
from adsme_tf.errors import SheetError
from adsme_tf.evaluation.metrics import iou
from adsme_tf.events import Label
from adsme_tf.footage.frame_folders import numbered_images

CLEAN = [("a.mp4", "1", (Label(46, 60, 50, "disgust"), Label(100, 120))), ("b é.mp4", "2", ())]


@pytest.mark.parametrize(
    ("layout", "first", "fps", "micro", "problems"),
    [
        ("casme", "sub01/EP01_1", 60, 3, ["row 5: no frames or video for sub01/EP99_1"]),
        ("casme2", "sub02/EP02_01f", 200, 3, []),
        ("smic-e", "s03/s3_po_01", 100, 6, ["row 3: the offset 5 comes before", "row 5: no folder"]),
        ("casme-squared", "s15/15_0101disgustingteath", 30, 6, []),
        ("casme-cubed", "spNO.1/a/color", 30, 6, []),
        ("samm-long", "001_1", 200, 3, []),
    ],
)
def test_spotting_databases(tmp_path, layout, first, fps, micro, problems):
    source = read_source(adsme_tf.synthesize(tmp_path / "wrapper" / "db", layout, subjects=3, clips=1))
    assert (source.layout, source.clips[0].name, source.clips[0].fps) == (layout, first, fps)
    assert len({clip.subject for clip in source.clips}) == 3 and sum(len(clip.micro) for clip in source.clips) == micro
    assert len(source.problems) == len(problems) and all(map(str.__contains__, source.problems, problems))
    assert "2 faces stand for all 3 subjects" in source.stand_in
    assert [clip.labels for clip in read_source(tmp_path).clips] == [clip.labels for clip in source.clips]
    # The labels lie on the movements that were planted, in the numbers of the files.
    clip = source.clips[0]
    best = max(adsme_tf.Spotter.load("flow").spot(clip).candidates, key=lambda event: event.score)
    assert max(iou(best, label) for label in clip.micro) > 0.5


@pytest.mark.parametrize(
    ("layout", "emotions", "advice"),
    [
        ("samm", ["happiness", "anger", "surprise"], "SAMM Long Videos"),
        ("smic", ["positive", "negative", "surprise"], "SMIC-E"),
        ("ck+", ["happiness", "surprise", "disgust"], "posed"),
    ],
)
def test_releases_without_normal_frames_serve_recognition_only(tmp_path, refused, layout, emotions, advice):
    source = read_source(adsme_tf.synthesize(tmp_path / "db", layout, subjects=3, clips=1))
    named = sorted(clip.emotion or clip.labels[0].emotion.lower() for clip in source.clips)
    assert source.layout == layout and named == sorted(emotions) and source.problems == []
    assert all(label.apex is None or label.apex in numbered_images(c.path) for c in source.clips for label in c.labels)
    refused(["prepare", tmp_path / "db", "--out", tmp_path / "cache"], advice)
    assert adsme_tf.train_recognizer(source, protocols=()).classes == sorted(emotions)


def test_casme2_s_other_trees(tmp_path, video, refused):
    root = adsme_tf.synthesize(tmp_path / "db", "casme2", subjects=1, clips=1)
    [clip] = read_source(root).clips
    shutil.copytree(root / "CASME2_RAW/CASME2-RAW", root / "Cropped")
    (root / "CASME2_compressed/sub02").mkdir(parents=True)
    shutil.copy(video, root / "CASME2_compressed/sub02/EP02_01f.avi")
    assert read_source(root).clips == [clip]
    shutil.rmtree(root / "CASME2_RAW")
    [compressed] = read_source(root).clips
    assert compressed.fps == 200 and compressed.labels[0].onset == clip.labels[0].onset - 1
    shutil.rmtree(root / "CASME2_compressed")
    refused(["prepare", root, "--out", tmp_path / "cache"], "CASME2_RAW")


@pytest.mark.parametrize("layout", ["samm-long", "casme-squared"])
def test_a_sheet_without_a_header_may_be_moved_aside_but_needs_its_types(tmp_path, layout):
    clean = read_source(adsme_tf.synthesize(tmp_path, layout, subjects=1, clips=1))
    [file] = tmp_path.glob("[!~]*.xlsx")
    book = openpyxl.load_workbook(file)
    for sheet in book:
        sheet.insert_cols(1, 2)
    book.save(file)
    assert read_source(tmp_path) == clean
    next(cell for cell in book.worksheets[0]["J"][::-1] if cell.value).value = None
    book.save(file)
    source = read_source(tmp_path)
    assert len(source.doubtful) == 1 and "neither micro nor macro" in source.problems[0]


@given(st.integers(10**6, 10**10), st.sampled_from(",. "))
def test_frames_with_several_groups_of_thousands(frame, sign):
    assert Row("a.csv", 2, {"onset": f"{frame:,}".replace(",", sign)}).whole("onset") == frame


def test_synthesize_leaves_a_user_s_folder_alone(tmp_path, refused):
    (tmp_path / "mine.txt").write_text("x")
    refused(["synthesize", "--out", tmp_path], "not empty")


def test_the_paper_s_splits():
    split = default_split("casme2", map(str, range(1, 27)), labelled=True)
    assert (set(split.validation), set(split.test), len(split.train)) == (
        {"23", "24", "26"},
        {"1", "7", "21", "22", "25"},
        18,
    )
    assert set(default_split("smic-e", map(str, range(1, 21)), labelled=True).test) == {"2", "8", "12"}


@given(st.sets(st.text("abc123", min_size=1), min_size=3, max_size=12))
def test_no_person_is_on_two_sides(people):
    splits = leave_one_subject_out(people)
    assert sorted(split.test for split in splits) == sorted((person,) for person in people)
    for split in (*splits, default_split("manifest", people, labelled=True)):
        assert sorted(split.train + split.validation + split.test) == sorted(people)


def facts(path):
    source = read_source(path)
    assert source.problems == []
    return [(clip.name, clip.subject, clip.labels) for clip in source.clips]


@pytest.mark.parametrize(
    "text",
    [
        "video,subject,onset,apex,offset,emotion\na.mp4,1,46,50,60,disgust\na.mp4,1,100,,120,\nb é.mp4,2,,,,\n",
        "\ufeffVideo;Subject;Onset;Apex;Offset;Emotion\r\n"
        "a.mp4;1;46,0;50;60;disgust\r\na.mp4;01;100;/;120;\r\nb é.mp4;2;;;;",
        "Study 4, coded in May\n\nVIDEO\tSubject \tOnset frame\tApex frame\tOffset frame\tEmotion\t\n"
        "a.mp4\t1\t46.0\t50\t'60\t disgust\t\n\t\t\t\n.\\a.mp4\t\t100\tn/a\t120\nb é.mp4\t2\n\n",
        'sep=,\nemotion, offset, extra, video, onset, apex, subject\n"disgust", 60,"x, y", a.mp4, 46, 50, 1\n'
        "NA,120,,a.mp4,100,500,1\n,,,b é.mp4,,,2\n",
        "```csv\nvideo,subject,onset,apex,offset,emotion\na.mp4,1.0,４６,50,60,disgust\na.mp4,1,100,,120,\n"
        "b é.mp4,2.0,,,,\nTotal,4,146,50,180,\n```\n",
    ],
    ids=["clean", "semicolons", "title rows", "reordered", "totals"],
)
def test_sheets_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, "utf-8", newline="")
    assert facts(tmp_path / "labels.csv") == CLEAN


@pytest.mark.parametrize(
    ("text", "value"), [("1\xa0100", 1100), ("1,203.4", 1203.4), ("1.203,4", 1203.4), ("1,5", 1.5)]
)
def test_grouped_digits(tmp_path, text, value):
    assert Row(tmp_path, 1, {"time": text}).decimal("time") == value


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("labels")
    header = ["Video", "Subject", None, "Onset", "Apex", "Offset", "Emotion"]
    rows = [["a.mp4", 1, None, "46", 50.0, 60, "disgust"], [None, "01", None, 100, "/", 120], [], ["b é.mp4", 2.0]]
    for row in [["Title"], [], header, *rows]:
        sheet.append(row)
    sheet.merge_cells("A4:A5")
    book.save(tmp_path / "labels.XLSX")
    assert facts(tmp_path / "labels.XLSX") == CLEAN


def test_an_opendocument_workbook(tmp_path):
    text = "video,subject,onset,apex,offset,emotion\na.mp4,1,46,50,60,disgust\na.mp4,1,100,,120,\nb é.mp4,2,,,,"
    pd.read_csv(io.StringIO(text)).to_excel(tmp_path / "a.ods", engine="odf")
    assert facts(tmp_path / "a.ods") == CLEAN
    pd.read_csv(io.StringIO(text), index_col=["video", "subject"]).to_excel(tmp_path / "merged.ods", engine="odf")
    assert facts(tmp_path / "merged.ods") == CLEAN


def test_unusable_rows_are_listed_by_number(tmp_path):
    rows = ["video;onset;apex;offset", "a;5;9;0", "b;x;;9", "", "c;9;;5", "d;1.200;;1300", ";1;;2", "e;5;;"]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    source = read_source(tmp_path / "labels.csv")
    assert source.clips[0].labels == (Label(5, 9, 9),)  # an offset of 0 is unknown, and the apex stands in
    assert [problem.split("row ")[1][0] for problem in source.problems] == list("35678")
    assert "thousands or decimals" in source.problems[2] and source.doubtful == set("bcde")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header"),
        (b"a,b\n1,2", "no header"),
        (b"video\ncaf\xe9", "not UTF-8"),
        (b"video,onset,onset\na,1,2", "two columns"),
    ],
)
def test_unreadable_sheets_name_the_cause(tmp_path, content, cause):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(SheetError, match=f"labels.csv: .*{cause}"):
        read_source(tmp_path / "labels.csv")


def test_a_sheet_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "labels.csv", "wb") as file:
        file.truncate(worksheets.MAX_SHEET_BYTES + 1)
    with pytest.raises(SheetError, match="limit"):
        read_source(tmp_path / "labels.csv")
