"""Every label in a sheet is read, as it was typed and for its own video; or else the sheet is refused."""

import csv
import shutil
import sys
import zipfile

import openpyxl
import pytest
from clips import copied, save_frames

import adsme_tf
from adsme_tf.databases.layouts import read_labels, read_source
from adsme_tf.errors import SheetError
from adsme_tf.evaluation.metrics import Counts
from adsme_tf.events import Label
from adsme_tf.recognition.samples import load_samples

HEADER = ["video", "onset", "offset"]


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        list(map(book.create_sheet(title).append, rows))
    book.save(path)
    return path


def table(folder, text, name="labels.csv"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def spans(source):
    return {clip.name: [(label.onset, label.offset) for label in clip.labels] for clip in source.clips}


def test_every_worksheet_is_read_and_the_others_are_named(tmp_path):
    sheets = {
        "notes": [["Coded in May"]],
        "p01": [HEADER, ["a", 1, 9]],
        "p02": [["Title"], HEADER[::-1], [19, 11, "b"]],
    }
    source = read_source(workbook(tmp_path / "a.xlsx", **sheets))
    assert spans(source) == {"a": [(1, 9)], "b": [(11, 19)]} and "p01, p02, and not notes" in source.notes[0]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ([HEADER, ["a", 2, 9]], "a has labels on the worksheet one too"),
        ([["onset", "offset"], [2, 9]], "two may hold labels"),
        ([["b.mp4", 2, 9]], "two may hold labels"),
        ([HEADER, ["b", "=1+1", 9]], "worksheet two, row 2: onset is a formula with no stored value"),
    ],
    ids=["another coder", "no video", "no header", "a formula"],
)
def test_a_worksheet_that_can_be_read_in_two_ways_is_refused(tmp_path, second, cause):
    with pytest.raises(SheetError, match=cause):
        read_source(workbook(tmp_path / "a.xlsx", one=[HEADER, ["a", 1, 9]], two=second))


def test_formulas_count_by_their_stored_values(tmp_path):
    rows = [[*HEADER, "length"], ["a", "=2+3", 9, "=C2-B2"], ["b", "#REF!", "#REF!"]]

    def stored(value):
        with (
            zipfile.ZipFile(workbook(tmp_path / "a.xlsx", one=rows)) as old,
            zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
        ):
            for name in old.namelist():
                new.writestr(
                    name,
                    old.read(name)
                    .replace(b"2+3</f><v />", b"2+3</f><v>%d</v>" % value)
                    .replace(b"2+3</f><v></v>", b"2+3</f><v>%d</v>" % value),
                )
        return read_source(tmp_path / "b.xlsx")

    assert spans(source := stored(5))["a"] == [(5, 9)] and "'#REF!', not a number" in source.problems[0]
    with pytest.raises(SheetError, match="no stored value"):
        stored(0)  # as XlsxWriter leaves every formula


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('video,onset,offset,note\na,1,9,"slight\nb,1,9,\nc,1,9,\n', "line 2: a quote is opened"),
        ('video,onset,offset,note\na,1,9,"slight\nb,1,9,\nc,1,9,5" wide\nd,1,9,\n', "line 2: a quote is opened"),
        ('video,note\na,"slight\nb\n', "line 2: a quote is opened"),
        ("video,start,end\na,1,9\n", "'start' and 'end' may hold labels"),
        ("video,Onset (s),Offset (s)\na,1,9\n", "'Onset .s.' and 'Offset .s.' may hold labels"),
        ("video,onset,offset,onset 2,offset 2\na,1,9,20,29\n", "'onset 2' may hold labels"),
        ("video,onset,offset,onset frame,offset frame\na,1,2,30,60\n", "both 'onset' and 'onset frame'"),
        ("video,onset,offset,rater\na,1,9,Ann\na,2,9,Bo\n", "coders Ann and Bo"),
    ],
)
def test_a_table_that_can_be_read_in_two_ways_is_refused(tmp_path, text, cause):
    with pytest.raises(SheetError, match=cause):
        read_source(table(tmp_path, text))


def test_notes_over_several_lines_second_tables_and_shifted_cells(tmp_path):
    text = 'Video\n\nvideo,onset,offset,note\na,1,9,"one, two\nthree, four, five"\n\n'
    text += "offset,video,emotion,onset\n19,b,,11\n29,c,sad,1,21\n"
    source = read_source(table(tmp_path, text))
    assert spans(source) == {"a": [(1, 9)], "b": [(11, 19)], "c": []} and "more cells than" in source.problems[0]


def test_a_person_called_sum_is_no_total(tmp_path):
    source = read_source(
        table(tmp_path, "subject,video,onset,offset\nSum,a,1,9\nMean,b,1,9\nSum,,2,18\nTotal,2,2,18\n")
    )
    assert [(clip.subject, len(clip.labels)) for clip in source.clips] == [("Sum", 1), ("Mean", 1)]
    assert source.problems == [] and "row 4: taken for a row of totals" in source.notes[0]


def test_identifiers_stay_as_typed_and_one_person_is_one(tmp_path, video, other_video):
    rows = [
        "a.mp4,007,36,48,R1+2",
        "b.mp4,NA,36,48,AU17",
        "c.mp4,P01,102,114,au17",
        "d.mp4,p01,36,48,R1+2",
        "e.mp4,7,,,",
        "./a.mp4,NA,,,",
    ]
    for name in "abcde":
        copied(video if name in "abe" else other_video, tmp_path / f"{name}.mp4")
    source = read_source(table(tmp_path, "\n".join(["video,subject,onset,offset,emotion", *rows])))
    assert [clip.subject for clip in source.clips] == ["007", "NA", "P01", "P01", "007"]
    assert "the subjects P01 and p01 count as one person" in source.notes
    assert load_samples(source, adsme_tf.RecognizerSettings(), "R1+2,AU17").emotions == ["R1+2", "AU17", "AU17", "R1+2"]
    cache = adsme_tf.prepare(source, tmp_path / "cache")
    assert cache.people == ["007", "NA", "P01"] and len(cache.of(["p1", "7"])) == 4


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        ("casme2", "CASME2_label_Ver_2.xlsx"),
        ("casme2", "labels.csv"),
        ("casme", "1.xlsx"),
        ("smic-e", "annotation.xlsx"),
        ("casme-squared", "code_final.xlsx"),
        ("casme-cubed", "label.xlsx"),
        ("samm", "SAMM_20181215_Micro_FACS_Codes_v2.xlsx"),
        ("samm-long", "SAMM_Micro_FACS_Codes_v2.csv"),
    ],
)
def test_a_database_is_known_by_its_content(tmp_path, layout, name):
    clean = read_source(root := adsme_tf.synthesize(tmp_path / "db", layout, subjects=1, clips=1))
    [sheet] = (path for path in root.glob("[!~]*.xlsx") if "Objective" not in path.name)
    if name.endswith(".csv"):
        with open(root / name, "w", newline="") as file:
            csv.writer(file).writerows(openpyxl.load_workbook(sheet).worksheets[0].values)
        sheet.unlink()
    else:
        sheet.rename(root / name)
    for path in (root, root / name):
        assert (read_source(path).layout, read_source(path).clips) == (layout, clean.clips)
    # For scoring, the sheet is enough.
    shutil.copy(root / name, tmp_path)
    shutil.rmtree(root)
    alone = read_labels(tmp_path / name)
    assert alone.clips[0].labels == clean.clips[0].labels != ()
    with pytest.raises(SheetError, match="none of the frames"):
        read_source(tmp_path / name)


@pytest.mark.parametrize(("layout", "folder"), [("smic", "SMIC_all_cropped"), ("ck+", "extended/cohn-kanade-images")])
def test_a_database_without_a_sheet_is_known_by_its_tree(tmp_path, layout, folder):
    adsme_tf.synthesize(tmp_path, layout, subjects=1, clips=1)
    (tmp_path / folder).rename(tmp_path / "pictures")
    assert read_source(tmp_path).layout == layout


def test_of_two_coding_sheets_the_one_used_is_named(tmp_path, adsme):
    root = adsme_tf.synthesize(tmp_path / "db", "casme2", subjects=1, clips=1)
    shutil.copy(root / "CASME2-coding-20140508.xlsx", root / "CASME2-coding-20190701.xlsx")
    _, _, error = adsme("prepare", root, "--out", tmp_path / "cache")
    assert "read CASME2-coding-20190701.xlsx, and not CASME2-coding-20140508.xlsx" in error


def test_a_folder_s_labels_are_never_passed_over_for_its_videos(tmp_path, video):
    copied(video, tmp_path / "a.mp4")
    adsme_tf.spot_all(tmp_path, tmp_path / "out", "flow", formats="elan,megc2023")
    assert read_source(tmp_path).layout == "videos"
    (tmp_path / "broken.xlsx").write_bytes(b"x")
    with pytest.raises(SheetError, match="broken.xlsx: not a readable workbook"):
        read_source(tmp_path)
    (tmp_path / "broken.xlsx").unlink()
    # A lab's sheet with a database's headings is still its own.
    table(tmp_path, "Subject,Filename,OnsetFrame,ApexFrame,OffsetFrame,Estimated Emotion\n1,a.mp4,36,40,48,fear\n")
    assert spans(read_source(tmp_path)) == {"a.mp4": [(36, 48)]}
    table(tmp_path, "video,onset,offset\na.mp4,1,9\n", "second.csv")
    with pytest.raises(SheetError, match="both labels.csv and second.csv"):
        read_source(tmp_path)


def test_samm_s_unknown_apex(tmp_path):
    header = "Subject,Filename,Inducement Code,Onset,Apex,Offset,Duration,Type,Action Units,Notes\n"
    source = read_labels(
        table(tmp_path, header + "007,007_1_1,1,0,-1,90,91,Micro - 1/2,4,\n007,007_1_2,1,200,-1,900,701,Macro,12,\n")
    )
    [clip] = source.clips
    assert (clip.subject, clip.labels, source.problems) == ("007", (Label(1, 90), Label(200, 900, micro=False)), [])


def test_a_label_never_pools_two_videos_or_faces(tmp_path):
    labels = table(tmp_path, "video,onset,offset\na.mp4,1,9\n")
    for rows, cause in (
        ("p01/a.mp4,1,9,\np02/a.mp4,1,9,", "p01/a.mp4 or p02/a.mp4"),
        ("a.mp4,1,9,1\na.mp4,1,9,2", "face 1 or face 2"),
    ):
        with pytest.raises(SheetError, match=f"the labels of a.mp4 may be those of {cause}"):
            adsme_tf.score(labels, table(tmp_path, f"video,onset,offset,face\n{rows}\n", "events.csv"))
    labels = table(tmp_path, "video,onset,offset,face\na.mp4,1,9,2\na.mp4,21,29,1\n")
    assert adsme_tf.score(labels, tmp_path / "events.csv").counts == Counts(1, 1, 1)
    assert [(clip.face, len(clip.labels)) for clip in read_source(labels).clips] == [(2, 1), (1, 1)]


def test_doubtful_labels_are_pointed_out(tmp_path, frames, adsme):
    folder = save_frames(tmp_path / "take", frames)
    for number in (102, 103):
        (folder / f"img{number}.jpg").unlink()
    rows = "take,36,40,48\ntake,50,60,95\ntake,100,105,114\ntake,120,-1,125\ntake,3,3,3\ntake,130,134,0\n"
    status, _, error = adsme(
        "prepare", table(tmp_path, f"video,onset,apex,offset\n{rows}"), "--fps", 30, "--out", tmp_path / "c"
    )
    doubts = [
        "50-95 lasts 1.5 s",
        "100-114 lacks 2 of its 15",
        "120-125 has no apex",
        "3-3 is one frame",
        "130-134 ends at",
    ]
    assert status == 0 and all(doubt in error for doubt in doubts) and "36-48" not in error
    assert all(doubt in (tmp_path / "c/unusable.txt").read_text() for doubt in doubts)


@pytest.mark.parametrize("row", ["p{n}/video.mp4,,1,9", "video.mp4,p{n},1,9", "video.mp4,,{n}0,{n}5"])
def test_the_work_grows_with_the_rows(tmp_path, row):
    """Counted in lines run, which does not depend on the machine's speed."""

    def work(count):
        path = table(tmp_path, "\n".join(["video,subject,onset,offset", *(row.format(n=n + 1) for n in range(count))]))
        steps = [0]

        def tick(*_):
            steps[0] += 1
            return tick

        sys.settrace(tick)
        try:
            assert adsme_tf.score(path, path).counts == Counts(count, 0, 0) and read_source(path).clips
        finally:
            sys.settrace(None)
        return steps[0]

    work(5)
    assert work(600) < 11 * work(60)
