"""ADS-ME's experiments (section 4). Every model and every clip's scores are stored, so a rerun goes on from there."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from adsme_tf.config import Settings
from adsme_tf.databases.splits import Split, leave_one_subject_out
from adsme_tf.errors import StorageError
from adsme_tf.evaluation import published
from adsme_tf.evaluation.held_out import Evaluation, best_threshold, judge
from adsme_tf.evaluation.tables import Table
from adsme_tf.files import short_hash
from adsme_tf.folders import Folder
from adsme_tf.output.plots import plot_bars, plot_roc, save_figure
from adsme_tf.output.store import load_result, save_result
from adsme_tf.progress import Progress
from adsme_tf.result import Result
from adsme_tf.spotter import Spotter
from adsme_tf.training.cache import Cache
from adsme_tf.training.fitting import recipe_of, split_of, train

_MEAN = "mean of precision and recall"
_AUC_NOTE = (
    'Precision and recall count frames. AUC is the area under the ROC curve; where the paper\'s "AUC" can be checked, '
    f"it equals the {_MEAN}, so that stands beside it."
)


@dataclass
class SpottingExperiments:
    cache_for: Callable[[Settings], Cache]
    paper: Settings
    motion: Settings
    out: Folder
    loso: bool
    progress: Progress

    def main(self) -> Iterator[Table]:
        """Tables 1 and 2."""
        layout, ours = self.cache_for(self.paper).layout, {"paper": self.paper, "motion": self.motion}
        evaluations = {f"ours, {name} preset": self.evaluation(settings) for name, settings in ours.items()}
        figures = {name: evaluation.figures() for name, evaluation in evaluations.items()}
        columns = ["precision", "recall", "AUC", _MEAN, "MAS frames", "MAS error", "MAD frames", "MAS ms", "MAD ms"]
        columns += ["event precision", "event recall", "F1", "F1 low", "F1 high"]
        rows: list[list[object]] = [[name, *(row[column] for column in columns)] for name, row in figures.items()]
        if theirs := published.TABLE_1.get(layout):
            rows.append([f"published: {published.ADS_ME}", *theirs[:2], None, *theirs[2:], *[None] * 7])
        yield Table("table1", "Table 1: spotting", ["method", *columns], rows, _AUC_NOTE)
        rows = [[name, row["AUC"], row[_MEAN], None] for name, row in figures.items()]
        rows += [
            [f"published: {name}", None, None, by[layout]] for name, by in published.TABLE_2.items() if layout in by
        ]
        yield Table("table2", "Table 2: other methods", ["method", "AUC", _MEAN, 'published "AUC"'], rows)

    def features(self) -> Iterator[Table]:
        """Table 3."""
        methods = {
            "LBP-TOP": replace(self.paper, features="lbp-top", components=7),
            "3D-HOG": replace(self.paper, features="3d-hog", components=4),
            "RCAE": self.paper,
            "motion preset": self.motion,
        }
        evaluations = {name: self.evaluation(settings) for name, settings in methods.items()}
        layout = self.cache_for(self.paper).layout
        rows = [
            [
                name,
                *(found.figures()[column] for column in ("AUC", _MEAN, "F1")),
                published.TABLE_3.get(name, {}).get(layout),
            ]
            for name, found in evaluations.items()
        ]
        self.out.write(
            "roc.png", partial(save_figure, plot_roc({name: found.roc for name, found in evaluations.items()}))
        )
        yield Table(
            "table3", "Table 3: features", ["features", "AUC", _MEAN, "F1", 'published "AUC"'], rows, "![](roc.png)"
        )

    def components(self) -> Iterator[Table]:
        """The number of mixture components, on the validation people as in the paper."""
        columns, rows = ["precision", "recall", "AUC", _MEAN], []
        for count in (2, 5, 10):
            figures = self.evaluation(replace(self.paper, components=count), "validation").figures()
            rows.append([count, *(figures[column] for column in columns)])
        yield Table("components", "Mixture components, on the validation people", ["M", *columns], rows)

    def grid(self) -> Iterator[Table]:
        """Figure 9."""
        columns = ["precision", "recall", _MEAN, "AUC"]
        rows: list[list[Any]] = []
        on_casme = self.cache_for(self.paper).layout == "casme"
        for window, scales, rule in product((10, 20, 30), ((1,), (1, 2, 3)), ("adaptive", "cross-validated")):
            settings = replace(self.paper, window=window, scales=scales)
            figures = self.evaluation(settings, fixed=rule != "adaptive").figures()
            key = window, ",".join(map(str, scales)), rule
            theirs = published.FIGURE_9.get(key) if on_casme else None
            rows.append([*key, *(figures[column] for column in columns), *(theirs or [None] * 3)])
        names = [f"TW {window}\nS {scales}\n{rule.partition('-')[0]}" for window, scales, rule, *_ in rows]
        series = {column: [row[3 + nth] for row in rows] for nth, column in enumerate(columns)}
        self.out.write("figure9.png", partial(save_figure, plot_bars(names, series)))
        header = ["TW", "S", "threshold", *columns, "published precision", "published recall", 'published "AUC"']
        yield Table("figure9", "Figure 9: window, multiscaling and threshold", header, rows, "![](figure9.png)")

    def evaluation(self, settings: Settings, part: str = "test", fixed: bool = False) -> Evaluation:
        """Pooled over the folds. A `fixed` threshold is chosen on each fold's validation people."""
        cache, verdicts = self.cache_for(settings), []
        for split in leave_one_subject_out(cache.people) if self.loso else [split_of(cache)]:
            if not split.test:
                raise StorageError(f"{cache.folder}: the experiments need labelled clips of at least three subjects")
            threshold = best_threshold(self._results(settings, split, "validation"), settings) if fixed else None
            verdicts += [judge(result, settings, threshold) for result in self._results(settings, split, part)]
        return Evaluation.of(verdicts, cache.stand_in)

    def _results(self, settings: Settings, split: Split, part: str) -> list[Result]:
        spotter, folder = self._model(settings, split)
        results = []
        for cached in self.progress.each("Scoring", self.cache_for(settings).of(getattr(split, part))):
            path = folder / "scores" / f"{short_hash(cached.file.name)}.h5"
            if not path.exists():
                save_result(path, spotter.spot_cached(cached))
            results.append(replace(load_result(path), clip=cached.clip))
        return results

    def _model(self, settings: Settings, split: Split) -> tuple[Spotter, Path]:
        cache = self.cache_for(settings)
        title = (
            f"{settings.name}-{settings.features}-TW{settings.window}-S{max(settings.scales)}-M{settings.components}"
        )
        folder = self.out.root / "models" / f"{title}-{recipe_of(cache, settings, split)}"
        with suppress(StorageError):
            return Spotter.load(folder), folder
        shares_network = settings != self.paper == replace(settings, components=self.paper.components)
        network = self._model(self.paper, split)[0] if shares_network else None
        self.progress.say(f"training {title}, to be tested on {', '.join(split.test)}")
        return train(cache, folder, settings, split, autoencoder=network, progress=self.progress, replace=True), folder
