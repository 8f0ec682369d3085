"""Each database's folders, file names and sheet. Every row is invented."""

from collections.abc import Iterable
from dataclasses import replace

from adsme_tf.databases.ck import EMOTIONS as CK_EMOTIONS
from adsme_tf.events import Label
from adsme_tf.files import write_table, write_text
from adsme_tf.footage.writing import write_video
from adsme_tf.synthesis.studio import Studio, Take, label_of, posed

_CASME = ("happiness", "disgust", "surprise")
_SMIC = {"positive": "po", "negative": "ne", "surprise": "sur"}


def casme(studio: Studio) -> None:
    rows: list[list] = [["Subject", "Filename", None, "OnsetF", "ApexF1", "ApexF2", "OffsetF", None]]
    rows[0] += ["Onset", "Total", "AU", "Emotion"]
    for subject, clip, take in studio.takes(60, 1.8, _CASME, first_subjects=(1, 2, 6, 3, 12, 4)):
        name = f"EP01_{clip}"
        pattern = name + ("-{:03}.jpg" if subject % 2 else "-{}.jpg")  # the padding varies
        [label] = take.save(studio.root / f"sub{subject:02}" / name, pattern.format)
        frames = [label.onset, label.apex, "\\", label.offset]
        rows.append([subject, name, None, *frames, None, 100, 300, "4", label.emotion])
    rows.append([1, "EP99_1", None, 10, 15, "\\", 25, None, 83, 250, "4", "disgust"])  # disagrees with the folders
    studio.workbook("CASME-coding.xlsx", {"Sheet1": rows})


def casme2(studio: Studio) -> None:
    rows: list[list] = [["Subject", "Filename", None, "OnsetFrame", "ApexFrame", "OffsetFrame", None]]
    rows[0] += ["Action Units", "Estimated Emotion"]
    for subject, clip, take in studio.takes(200, 1.3, _CASME, first_subjects=(2, 23, 1, 3, 7, 4)):
        name = f"EP02_{clip:02}f"  # names repeat across subjects
        [label] = take.save(studio.root / "CASME2_RAW/CASME2-RAW" / f"sub{subject:02}" / name, "img{}.jpg".format)
        apex = "/" if len(rows) == 2 else label.apex
        rows.append([f"{subject:02}", name, None, label.onset, apex, label.offset, None, "4+L10", label.emotion])
    studio.workbook("CASME2-coding-20140508.xlsx", {"Sheet1": rows, "Sheet2": [], "Sheet3": []})
    studio.workbook("CASME2-ObjectiveClasses.xlsx", {"Sheet1": [["Subject", "Filename", "Objective Class"]]})
    write_text(studio.root / "~$CASME2-coding-20140508.xlsx", "a spreadsheet's lock file")


def smic_e(studio: Studio) -> None:
    header = "Subject Filename _ OnsetF OffsetF Onset2F Offset2F Onset3F Offset3F _ FirstF LastF TotalMF1 TotalMF2"
    rows: list[list] = [[None if name == "_" else name for name in header.split()] + ["TotalMF3", "TotalVL", "Emotion"]]
    twice = [emotion for emotion in _SMIC for _ in range(2)]
    for subject, clip, take in studio.takes(100, 2.6, twice, events=2, first_subjects=(3, 1, 2, 5, 8, 6)):
        name = f"s{subject}_{_SMIC[take.labels[0].emotion]}_{clip:02}"
        folder = studio.root / "HS_long/SMIC-HS-E" / f"s{subject:02}" / name / (name if len(rows) == 2 else "")
        first = 999_900 * clip  # the counter grows a digit within the first clip
        one, two = take.save(folder, "image{:06}.jpg".format, first)
        third = {1: [two.onset, two.offset], 2: [12, 5]}.get(len(rows), [None, None])  # repeated, then impossible
        start = "MISSING" if len(rows) == 3 else first
        frames = [one.onset, one.offset, two.onset, two.offset, *third]
        rows.append([subject, name, None, *frames, None, start, first + 259, 30, 30, None, 260, one.emotion])
    rows += [[3, "s3_ne_99", None, 100_010, 100_040], [], ["Note: frame numbers are those in the file names"]]
    studio.workbook("SMIC-HS-E_annotation.xlsx", {"HS": rows})


def smic(studio: Studio) -> None:
    for subject, clip, take in studio.takes(100, 1.2, list(_SMIC)):
        emotion = take.labels[0].emotion
        folder = studio.root / f"SMIC_all_cropped/HS/s{subject}/micro/{emotion}/s{subject}_{_SMIC[emotion]}_{clip:02}"
        take.save(folder, "reg_image{:06}.bmp".format, 4000, cut=True)


def casme_squared(studio: Studio) -> None:
    events: list[list] = []
    people = {}
    for subject, clip, take in studio.takes(30, 8, ("positive", "negative", "surprise"), events=2):
        folder = 14 + subject
        people[subject] = [None, f"s{folder}", subject]
        name = f"{folder}_01{clip:02}" + ("disgustingteath" if len(events) == 0 else "disgustingteeth")
        labels = _with_macros(take).save(studio.root / f"rawpic/s{folder}" / name, "img{:03}.jpg".format)
        for nth, label in enumerate(labels, 1):
            kind, offset = ("micro", label.offset) if label.micro else ("macro", 0)  # 0 for unknown
            frames = [label.onset, label.apex, offset]
            events.append([subject, f"disgust{clip}_{nth}", *frames, "4", label.emotion, f"{kind}-expression", "none"])
    codes = [[f"01{clip:02}", f"disgust{clip}"] for clip in range(1, studio.clips + 1)]
    sheets = {"CASFEcode_final": events, "naming rule1": list(people.values()), "naming rule2": codes}
    studio.workbook("CAS(ME)^2code_final.xlsx", sheets)


def casme_cubed(studio: Studio) -> None:
    rows: list[list] = [["Subject", "Filename", "Onset", "Apex", "Offset", "AU", "Objective class", "emotion"]]
    for subject, clip, take in studio.takes(30, 8, _CASME, events=2):
        person, video = f"spNO.{subject}", chr(ord("a") + (clip - 1) % 26) * -(-clip // 26)
        for label in take.save(studio.root / "part_A" / person / video / "color", "{}.jpg".format, 0):
            name = video.upper() if len(rows) == 1 else video  # the folders are in lower case
            rows.append([person, name, *map(str, _frames(label)[:3]), "4", "III", label.emotion])
    studio.workbook("cas(me)3_part_A_ME_label_JpgIndex_v2.xlsx", {"label": rows, "Sheet2": [], "Sheet3": []})


def samm_long(studio: Studio) -> None:
    rows = _titled(9, ["Subject", "Filename", "Inducement Code", "Onset", "Apex", "Offset", "Duration", "Type"])
    for subject, clip, take in studio.takes(200, 3, _CASME, first_subjects=(6, 7)):
        video = f"{subject:03}_{clip}"
        labels = _with_macros(take).save(studio.root / "SAMM_longvideos" / video, (video + "_{:04}.jpg").format)
        if len(rows) == 10:
            labels.append(Label(0, 40, -1, micro=False))  # under way at the first frame, with an unknown apex
        for nth, label in enumerate(labels, 1):
            kind = "Micro - 1/2" if label.micro else "Macro"
            rows.append([f"{subject:03}", f"{video}_{nth}", clip, *_frames(label), kind, "4"])
    studio.workbook("SAMM_LongVideos_V1_Release.xlsx", {"FACS_Movement_Only": rows})


def samm(studio: Studio) -> None:
    header = ["Subject", "Filename", "Inducement Code", "Onset Frame", "Apex Frame", "Offset Frame", "Duration"]
    rows = _titled(13, [*header, "Micro", "Action Units", "Estimated Emotion", "Objective Classes", "Notes"])
    for subject, clip, take in studio.takes(200, 1.2, ("happiness", "anger", "surprise"), first_subjects=(6, 7)):
        person, name = f"{subject:03}", f"{subject:03}_1_{clip}"
        [label] = take.save(studio.root / "SAMM" / person / name, (person + "_{:05}.jpg").format, 5500, cut=True)
        label = replace(label, apex=label.offset + 900) if len(rows) == 14 else label  # an apex outside its interval
        rows.append([person, name, 1, *_frames(label), "Micro - 1/2", "4", label.emotion.title(), 3])
    studio.workbook("SAMM_Micro_FACS_Codes_v2.xlsx", {"MICRO_ONLY": rows})


def ck(studio: Studio) -> None:
    emotions = ("happiness", "surprise", "disgust", "anger", "sadness", "fear")
    for subject, clip, take in studio.takes(30, 0.5, emotions):
        folder, stem = f"S{subject:03}/{clip:03}", f"S{subject:03}_{clip:03}_"
        posed(take).save(studio.root / "extended/cohn-kanade-images" / folder, (stem + "{:08}.png").format)
        code = f"   {CK_EMOTIONS.index(take.labels[0].emotion):.7e}\n"
        write_text(studio.root / "Emotion" / folder / f"{stem}{15:08}_emotion.txt", code)
    write_text(studio.root / "Emotion/S001/999/.keep", "")  # many sequences have no emotion


def manifest(studio: Studio) -> None:
    rows = []
    for subject, clip, take in studio.takes(30, 8, ("positive", "negative", "surprise", "others"), events=4):
        video = f"videos/p{subject:02}_{clip}.mp4"
        write_video(studio.root / video, take.frames(), take.camera.fps)
        rows += [[video, f"p{subject:02}", *_frames(label)[:3], label.emotion] for label in take.labels]
    write_table(studio.root / "manifest.csv", ["video", "subject", "onset", "apex", "offset", "emotion"], rows)


def _with_macros(take: Take) -> Take:
    """Label the slow expressions that lie wholly within the clip, as long-video databases do."""
    inside = [slow for slow in take.script.expressions if slow.onset >= 0 and slow.offset < take.script.seconds - 0.1]
    return replace(take, labels=take.labels + [label_of(slow, take.camera.fps, "others", False) for slow in inside])


def _titled(lines: int, header: Iterable[str]) -> list[list]:
    return [["Stand-in coding sheet"], *([] for _ in range(lines - 1)), list(header)]


def _frames(label: Label) -> list[int | None]:
    return [label.onset, label.apex, label.offset, label.offset - label.onset + 1]
