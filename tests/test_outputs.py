"""The output folder: events, stored scores, exports that other tools read, and labels that come back from them."""

import json
import shutil
from xml.etree import ElementTree

import av
import cv2
import numpy as np
import openpyxl
import pympi
import pytest
from clips import encode, read_csv, save_frames

import adsme_tf
from adsme_tf.databases.layouts import read_source
from adsme_tf.errors import SheetError
from adsme_tf.footage.excerpts import VIEW_SIZE
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.seeking import frames_at
from adsme_tf.output import loops

NAME = "=cmd() <b>&é#%20$x$.mp4"
NOTE = '=1+1 <i>"so" & {so}\x07'
TIMES = np.cumsum([0] + [1 / 30] * 60 + [1 / 24, 1 / 40] * 45)[:150]
COLUMNS = ["video", "onset", "apex", "offset", "onset_s", "apex_s", "offset_s", "score", "regions", "x", "y"]
COLUMNS += ["movement", "face"]


def numbered(image, number):
    """With its number as four grey patches on the forehead, too high up to be taken for a movement."""
    image = image.copy()
    for digit in range(4):
        image[50:58, 80 + 20 * digit : 100 + 20 * digit] = 30 + 60 * (number >> 2 * digit & 3)
    return image


@pytest.fixture(scope="module")
def run(frames, tmp_path_factory):
    """A rotated clip of variable rate with an awkward name, spotted into every format."""
    folder = tmp_path_factory.mktemp("run")
    encode(folder / NAME, [numbered(image, n) for n, image in enumerate(frames)], TIMES, rotation=90, gop_size=25)
    formats = "elan,boris,srt,vtt,json,megc2023,megc2024,mp4,png,svg,pdf"
    [result] = adsme_tf.spot_all(folder / NAME, folder / "out", formats=formats)
    assert len(result.events) == 2
    return result, folder / "out"


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run[1], tmp_path / "out")


def exported(folder, suffix):
    return folder / "exports" / (NAME.removesuffix(".mp4") + suffix)


def seconds_of(result):
    return np.array([(TIMES[event.onset], TIMES[event.offset + 1]) for event in result.events])


def intervals(source):
    return [(label.onset, label.offset, label.emotion) for clip in source.clips for label in clip.labels]


def test_events_csv(run, copy):
    rows = read_csv(copy / "events.csv")
    assert list(rows[0]) == COLUMNS and rows[0]["video"] == "'" + NAME
    assert [float(row["onset_s"]) for row in rows] == pytest.approx(seconds_of(run[0])[:, 0], abs=1e-3)
    assert adsme_tf.score(copy / "events.csv", copy / "exports/megc2023.csv").f1 == 1
    assert list(read_csv(copy / "exports/megc2024.csv")[0]) == ["subject", "video", "onset", "offset", "emotion"]
    adsme_tf.report(copy, threshold=99)
    assert (copy / "events.csv").read_text().split() == [",".join(COLUMNS)]


def test_results_in_a_notebook(run):
    result, folder = run
    table = adsme_tf.load_results(folder).to_dataframe()
    assert list(table.columns) == COLUMNS and table.equals(result.to_dataframe()) and table.video[0] == NAME
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in adsme_tf.load_results(folder)._repr_html_()
    np.testing.assert_array_equal(result.plot().axes[0].lines[0].get_ydata(), result.curve)


@pytest.mark.parametrize("second_pass", [False, True])
def test_loops_hold_exactly_the_frames_that_they_name(run, copy, second_pass):
    if second_pass:
        shutil.rmtree(copy / "report")
        adsme_tf.report(copy)
    [home] = (copy / "report").iterdir()
    for event in run[0].events:
        loop = loops.read_loop(home, event)
        sheet, shown = cv2.imread(str(home / loop["sheet"]), cv2.IMREAD_GRAYSCALE), []
        for tile, time in enumerate(loop["times"]):
            pose, (row, column) = run[0].pose_at(time), divmod(tile, loops.COLUMNS)
            places = [loops.VIEW_POSE.to_pixels((complex(90 + 20 * d, 54) - pose.origin) / pose.axis) for d in range(4)]
            greys = [sheet[row * VIEW_SIZE + round(z.imag), column * VIEW_SIZE + round(z.real)] for z in places]
            shown.append(sum(round((grey - 42) / 51.5) << 2 * digit for digit, grey in enumerate(map(int, greys))))
        assert shown == loop["frames"] == list(range(event.onset - 4, event.offset + 5))
        assert abs(loop["frames"][np.argmax(loop["trace"])] - event.apex) <= 1 and 1.5 < max(loop["trace"]) < 4.5


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.mpg", "mpeg2video")])
def test_seeking_gives_the_frames_that_counting_does(frames, tmp_path, name, codec):
    result = adsme_tf.spot(encode(tmp_path / name, frames, codec=codec, gop_size=12), "flow")
    wanted = [0, 1, 11, 12, 13, 70, 71, 95, 149]
    counted = [frame.grey for frame in Footage(tmp_path / name) if frame.number in wanted]
    np.testing.assert_array_equal([frame.grey for frame in frames_at(result.clip, wanted, result.timeline)], counted)
    assert result.timeline.seekable == (codec == "libx264")


def test_a_new_threshold_needs_no_video(video, tmp_path, adsme):
    adsme_tf.spot_all(shutil.copy(video, tmp_path), tmp_path / "out")
    (tmp_path / video.name).unlink()
    assert adsme("report", tmp_path / "out", "--false-alarms", 500, "--format", "elan")[0] == 0
    lowered = len(read_csv(tmp_path / "out/events.csv"))
    assert lowered > 2 and len(adsme_tf.report(tmp_path / "out")[0].events) == lowered
    status, _, error = adsme("report", tmp_path / "out", "--format", "mp4")
    assert status == 1 and "gone or changed" in error


def test_elan(run):
    result, folder = run
    document = pympi.Elan.Eaf(exported(folder, ".eaf"), suppress_version_warning=True)
    spans = sorted(document.get_annotation_data_for_tier("micro-expressions"))
    assert [text for *_, text in spans] == [event.movement for event in result.events]
    np.testing.assert_allclose([span[:2] for span in spans], 1000 * seconds_of(result), atol=0.6)
    assert (folder / "exports" / document.get_linked_files()[0]["RELATIVE_MEDIA_URL"]).samefile(result.clip.path)
    assert intervals(read_source(exported(folder, ".eaf"))) == [(e.onset, e.offset, "") for e in result.events]
    assert adsme_tf.score(folder / "exports", folder / "events.csv").f1 == 1


def test_elan_files_of_other_makers(video, tmp_path):
    document = pympi.Elan.Eaf()
    document.add_linked_file("file:///D:/elsewhere/clip.mp4", mimetype="video/mp4", time_origin=1000)
    document.add_tier("face")
    document.add_annotation("face", 205, 630, "Surprise")
    document.to_file(tmp_path / "a.eaf")
    with pytest.raises(SheetError, match="--fps"):
        read_source(tmp_path / "a.eaf")
    assert intervals(read_source(tmp_path / "a.eaf", fps=30)) == [(36, 48, "Surprise")]
    shutil.copy(video, tmp_path)
    assert intervals(read_source(tmp_path / "a.eaf")) == [(36, 48, "Surprise")]
    document.add_annotation("default", 0, 900, "hello")
    document.to_file(tmp_path / "b.eaf")
    with pytest.raises(SheetError, match="which of the tiers"):
        read_source(tmp_path / "b.eaf")


def test_elan_for_a_frame_folder(frames, tmp_path):
    [result] = adsme_tf.spot_all(save_frames(tmp_path / "take", frames, 500), tmp_path / "out", fps=30, formats="elan")
    assert intervals(read_source(tmp_path / "out/exports/take.eaf")) == [(e.onset, e.offset, "") for e in result.events]


def test_boris(run, tmp_path):
    result, folder = run
    header, *rows = openpyxl.load_workbook(exported(folder, ".boris.xlsx")).active.values
    assert header == ("time", "subject", "code", "modifier", "comment")
    np.testing.assert_allclose([row[0] for row in rows], seconds_of(result).ravel(), atol=6e-4)
    # What BORIS exports of those events, in its two layouts.
    video, (a, b, c, d) = result.clip.path, (row[0] for row in rows)
    tabular = ["Observation id\tFPS\tSubject\tBehavior\tModifier #1\tBehavior type\tTime\tMedia file name"]
    marks = [
        ("micro-expression", "fear", "START", a),
        ("talk", "", "START", 1.5),
        ("micro-expression", "fear", "STOP", b),
    ]
    marks += [("micro-expression", "", "START", c), ("micro-expression", "", "STOP", d)]
    tabular += ["\t".join(map(str, ["o", 30, "No focal subject", *mark, video])) for mark in marks]
    aggregated = ["Observation id,FPS (frame/s),Subject,Behavior,Behavior type,Start (s),Stop (s),Media file name"]
    aggregated += [f"o,30.0,p,fear,STATE,{a},{b},{video}", f"o,30.0,p,anger,STATE,{c},{d},{video}"]
    for lines, emotions in ((tabular, ["fear", ""]), (aggregated, ["fear", "anger"])):
        (tmp_path / "boris.csv").write_text("\n".join(lines), "utf-8")
        expected = [(event.onset, event.offset, emotion) for event, emotion in zip(result.events, emotions)]
        assert intervals(read_source(tmp_path / "boris.csv")) == expected


@pytest.mark.parametrize("suffix", [".srt", ".vtt"])
def test_subtitles_as_ffmpeg_reads_them(run, suffix):
    with av.open(exported(run[1], suffix)) as container:
        cues = [
            (p.pts * p.time_base, (p.pts + p.duration) * p.time_base, bytes(p)) for p in container.demux() if p.size
        ]
    np.testing.assert_allclose(np.array([cue[:2] for cue in cues], float), seconds_of(run[0]), atol=6e-4)
    assert cues[0][2].startswith(b"brows up")


def test_the_annotated_video_marks_the_reported_frames(run):
    result, folder = run
    frames = list(Footage(exported(folder, ".annotated.mp4")))
    np.testing.assert_allclose([frame.time for frame in frames], TIMES, atol=1e-3)
    marked = [frame.number for frame in frames if frame.grey[:3].max() < 35]
    assert marked == [n for event in result.events for n in range(event.onset, event.offset + 1)]
    assert frames[0].grey.shape == (272, 240)


def test_json_and_plots(run):
    result, folder = run
    [video] = json.loads((folder / "exports/events.json").read_bytes())["videos"]
    assert video["video"] == NAME and video["provenance"]["model_id"] == adsme_tf.Spotter.load().identity
    assert [event["apex"] for event in video["events"]] == [event.apex for event in result.events]
    assert (
        exported(folder, ".png").read_bytes()[:4] == b"\x89PNG" and exported(folder, ".pdf").read_bytes()[:4] == b"%PDF"
    )
    assert ElementTree.parse(exported(folder, ".svg")).getroot().tag.endswith("svg")


def test_exports_follow_the_review_and_its_notes_stay_text(run, copy):
    first, second = run[0].events
    note = NOTE.replace('"', '""')
    rows = [
        f'{first.onset + 1},{first.offset},fear,accepted,"\'{note}"',
        f"{second.onset},{second.offset},,rejected,",
        "130,140,,accepted,",
    ]
    lines = ["video,onset,offset,emotion,decision,note", *(f"{run[0].clip.path},{row}" for row in rows)]
    (copy / "review.csv").write_text("\n".join(lines), "utf-8")
    adsme_tf.report(copy, formats="elan,boris,vtt")
    assert len(read_csv(copy / "events.csv")) == 2
    assert intervals(read_source(exported(copy, ".eaf"))) == [(first.onset + 1, first.offset, "fear"), (130, 140, "")]
    assert NOTE[:-1] + " " in [
        value.text for value in ElementTree.parse(exported(copy, ".eaf")).iter("ANNOTATION_VALUE")
    ]
    assert NOTE[:-1] in openpyxl.load_workbook(exported(copy, ".boris.xlsx")).active["E2"].value
    assert "&lt;i&gt;" in exported(copy, ".vtt").read_text("utf-8")


def test_edited_files_are_never_overwritten(copy):
    for path in (copy / "events.csv", exported(copy, ".eaf")):
        path.write_text("a coder's afternoon")
    for _ in range(2):
        adsme_tf.report(copy, formats="elan")
    assert [path.read_text() for path in copy.rglob("*.edited-*")] == ["a coder's afternoon"] * 2
    assert len(read_csv(copy / "events.csv")) == 2


def test_a_folder_holds_no_pictures_or_page_that_are_out_of_date(copy, run):
    [before] = (copy / "report").iterdir()
    adsme_tf.spot_all(run[0].clip.path, copy, "flow")
    assert len(list((copy / "report").iterdir())) == 1 and not before.exists()
    adsme_tf.report(copy, page=False)
    assert not (copy / "report.html").exists()


def test_bad_options_are_refused_before_any_work(video, copy, refused, tmp_path):
    spot = ["spot", video, "--out", tmp_path / "new"]
    refused([*spot, "--format", "docx"], "docx", "elan")
    refused([*spot, "--false-alarms", "0"], "above 0")
    refused([*spot, "--model", tmp_path / "nowhere"], "nowhere")
    refused(["spot", video, "--out", copy / "events.csv"], "must be a folder")
    refused(["report", tmp_path], "not a scores folder")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("lead", [-0.5, 0.5])
def test_the_annotated_video_keeps_its_sound_in_step(tmp_path, frames, lead):
    """A beep begins two seconds after the first picture, in sound that starts before it or after it."""
    clock = np.arange(5 * 16_000) / 16_000 - lead
    beep = (20_000 * np.sin(2000 * clock) * (clock >= 2) * (clock < 2.2)).astype(np.int16)
    encode(tmp_path / "mute.mkv", frames, times=1 + np.arange(150) / 30)
    with av.open(tmp_path / "mute.mkv") as mute, av.open(tmp_path / "a.mkv", "w") as both:
        video, audio = (
            both.add_stream_from_template(mute.streams[0]),
            both.add_stream("flac", 16_000, layout="mono"),
        )
        sound = av.AudioFrame.from_ndarray(beep[None], layout="mono")
        sound.sample_rate, sound.pts = 16_000, round(16_000 * (1 - lead))
        both.mux(audio.encode(sound) + audio.encode(None))
        for packet in (packet for packet in mute.demux() if packet.size):
            packet.stream = video
            both.mux(packet)
    adsme_tf.spot_all(tmp_path / "a.mkv", tmp_path / "out", "flow", formats="mp4", page=False)
    with av.open(tmp_path / "out/exports/a.annotated.mp4") as copy:
        loud = [frame.time for frame in copy.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.1]
    assert (loud[0], loud[-1]) == pytest.approx((2, 2.2), abs=0.03)
