"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Inputs = Annotated[
    list[Path],
    Argument(metavar="INPUT...", help="Videos, folders of videos, or folders of frames.", show_default=False),
]
Source = Annotated[
    Path, Argument(help="A database's folder, a manifest, ELAN or BORIS labels, or videos.", show_default=False)
]
CacheFolder = Annotated[Path, Argument(help="A folder that prepare wrote.", show_default=False)]
Out = Annotated[Path, Option("--out", "-o", help="The folder to write to.")]
Model = Annotated[str, Option(help="A folder that train wrote, or a bundled model: motion, flow or lbp.")]
Fps = Annotated[
    float | None, Option(help="The frame rate of frame folders, and of streams that state none.", show_default=False)
]
Face = Annotated[
    int | None, Option(help="Which face, from 1 at the picture's left. Default: the largest.", show_default=False)
]
FalseAlarms = Annotated[
    float | None,
    Option(
        help="The threshold, as events a minute of normal footage. Default: the folder's, or the model's 2.",
        show_default=False,
    ),
]
Formats = Annotated[
    list[str] | None,
    Option(
        "--format",
        help="Also write: elan, boris, srt, vtt, json, megc2023, megc2024, mp4, png, svg or pdf.",
        show_default=False,
    ),
]
Page = Annotated[bool, Option("--report/--no-report", help="Write report.html and its pictures.")]
Jobs = Annotated[int, Option(help="How many clips to work on at once; 0 for one on each core.")]
Scheduler = Annotated[str | None, Option(help="A Dask scheduler whose workers see the same files.", show_default=False)]
Replace = Annotated[bool, Option("--replace", help="Replace the finished work that the folder holds.")]
Quick = Annotated[bool, Option("--quick", help="Narrow networks and short runs.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting, such as window=30.", show_default=False),
]
Weights = Annotated[
    Path | None, Option(help="The ONNX Model Zoo's bvlcalexnet file, for AlexNet to start from.", show_default=False)
]


def listed(values: list[str] | None) -> list[str]:
    """An option may be repeated, or list its values with commas."""
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]
