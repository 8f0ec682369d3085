"""Stand-in databases: animated portraits in the folders and sheets of the real ones, with their quirks."""

from collections.abc import Callable
from pathlib import Path

from adsme_tf.databases.source import STAND_IN_FILE
from adsme_tf.errors import AdsmeError
from adsme_tf.files import write_text
from adsme_tf.progress import SILENT, Progress
from adsme_tf.synthesis import layouts
from adsme_tf.synthesis.portraits import portrait_files
from adsme_tf.synthesis.studio import Studio

WRITERS: dict[str, Callable[[Studio], None]] = {
    "casme": layouts.casme,
    "casme2": layouts.casme2,
    "smic-e": layouts.smic_e,
    "casme-squared": layouts.casme_squared,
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
    stamp = out / ".recipe"  # the recipe and, once it is carried out, how many files it made
    made, _, count = (stamp.read_text("utf-8") if stamp.is_file() else "").partition("\n")
    if out.exists() and any(out.iterdir()) and made != recipe:
        raise AdsmeError(f"{out}: the folder is not empty; choose a new one")
    if count != _count(out):
        write_text(stamp, recipe)
        write_text(out / STAND_IN_FILE, note + "\n")
        with progress.task("Animating", subjects * clips) as advance:
            WRITERS[layout](Studio(out, files, subjects, clips, seed, advance))
        write_text(stamp, f"{recipe}\n{_count(out)}")
    return out


def _count(folder: Path) -> str:
    return str(sum(1 for _ in folder.rglob("*")))
