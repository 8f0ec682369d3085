"""Stand-in databases: animated portraits in the folders and sheets of the real ones, with their quirks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from adsme_tf.databases.source import STAND_IN_FILE
from adsme_tf.errors import AdsmeError
from adsme_tf.files import write_text
from adsme_tf.folders import open_folder
from adsme_tf.progress import SILENT, Progress
from adsme_tf.synthesis import layouts
from adsme_tf.synthesis.portraits import portrait_files
from adsme_tf.synthesis.studio import Studio

_STAMP = ".recipe"  # the recipe and, once it is carried out, how many files and folders it made
WRITERS: dict[str, Callable[[Studio], None]] = {
    "casme": layouts.casme,
    "casme2": layouts.casme2,
    "smic-e": layouts.smic_e,
    "casme-squared": layouts.casme_squared,
    "casme-cubed": layouts.casme_cubed,
    "samm-long": layouts.samm_long,
    "samm": layouts.samm,
    "smic": layouts.smic,
    "ck+": layouts.ck,
    "manifest": layouts.manifest,
}


def synthesize(
    out: str | Path,
    layout: str = "casme2",
    portraits: str | Path | None = None,
    subjects: int = 6,
    clips: int = 3,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Path:
    """Write a stand-in with `clips` clips of each of `subjects` people into the new or empty folder `out`."""
    out = Path(out)
    if layout not in WRITERS:
        raise AdsmeError(f"no layout is called {layout!r}; choose from {', '.join(WRITERS)}")
    if not (1 <= subjects <= 500 and 1 <= clips <= 99):
        raise AdsmeError("a stand-in has 1 to 500 subjects, with 1 to 99 clips each")
    files = portrait_files(Path(portraits) if portraits else None)[:subjects]
    note = f"Stand-in data: movements planted on {len(files)} animated portraits, not real micro-expressions."
    if len(files) < subjects:
        note += f" These {len(files)} faces stand for all {subjects} subjects, so no test subject is truly unseen."
    recipe = f"{layout} {subjects} {clips} {seed} {[file.name for file in files]}"
    stamp = out / _STAMP
    made, _, count = (stamp.read_text("utf-8") if stamp.is_file() else "").partition("\n")
    if made != recipe and (made or any(out.glob("[!.]*"))):
        raise AdsmeError(f"{out}: the folder is not empty; choose a new one")
    if count and int(count) <= len(_entries(out)):
        return out
    with (
        open_folder(out, progress) as folder,
        folder.drafting() as drafts,
        progress.task("Animating", subjects * clips) as advance,
    ):
        write_text(drafts / STAND_IN_FILE, note + "\n")
        WRITERS[layout](Studio(drafts, files, subjects, clips, seed, advance))
        # Only what is lacking is added, so that a sheet that the user has worked on stays.
        lacking = [path.relative_to(drafts).as_posix() for path in drafts.rglob("*") if path.is_file()]
        folder.claim(_STAMP, edited=False)
        folder.write(_STAMP, partial(write_text, text=recipe))
        folder.install(drafts, [name for name in lacking if not (out / name).exists()])
        folder.write(_STAMP, partial(write_text, text=f"{recipe}\n{len(_entries(out))}"))
    return out


def _entries(folder: Path) -> list[Path]:
    return [folder / _STAMP, *(path for top in folder.glob("[!.]*") for path in (top, *top.rglob("*")))]
