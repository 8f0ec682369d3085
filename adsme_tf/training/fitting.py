"""Fitting a spotter from a cache: the features, then their density, then the gate."""

from contextlib import nullcontext, suppress
from dataclasses import asdict, astuple
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

import numpy as np

from adsme_tf.config import Settings, preset
from adsme_tf.databases.splits import Split, as_spelt, default_split
from adsme_tf.databases.subjects import plain
from adsme_tf.errors import AdsmeError, StorageError
from adsme_tf.features.sliding import Encoder
from adsme_tf.files import fingerprint, short_hash
from adsme_tf.folders import CHECKPOINTS, Folder, open_folder
from adsme_tf.model_folder import check_model_folder
from adsme_tf.postprocess.mixtures import Mixtures, fit_mixtures
from adsme_tf.progress import SILENT, Progress
from adsme_tf.scoring import Weights, make_encoder
from adsme_tf.spotter import Spotter
from adsme_tf.training.cache import Cache, open_cache
from adsme_tf.training.sampling import WindowSampler
from adsme_tf.version import __version__

_RUN = 5  # overlapping windows that are drawn together for the GMMs, and so share their convolutions


def train(
    cache: str | Path | Cache,
    out: str | Path | None = None,
    settings: Settings | str | None = None,
    split: Split | None = None,
    precision: str = "auto",
    strategy: Any = None,
    autoencoder: Spotter | None = None,
    progress: Progress = SILENT,
    *,
    replace: bool = False,
    jit_compile: bool | str = "auto",
) -> Spotter:
    """Learn normal behaviour from a cache and save the model in `out`, where an earlier run is taken up again.

    `settings` defaults to the cache's preset, `split` to `default_split`, and `strategy` to every visible GPU.
    `autoencoder` is a model whose trained network is kept, so that only the GMMs and the gate are fitted.
    Another finished model in `out` is replaced only with `replace`. `jit_compile` is Keras's: XLA on one GPU.
    """
    cache = open_cache(cache)
    settings = preset(settings or cache.preset)
    cache.check_fits(settings)
    split = Split(*(as_spelt(part, cache.people) for part in astuple(split))) if split else split_of(cache)
    if set(split.train) & set(split.validation):
        progress.say("only one person to learn from: validation and the gate use the training footage")
    provenance: dict[str, Any] = {
        "adsme": __version__,
        "layout": cache.layout,
        "stand_in": cache.stand_in,
        "people": asdict(split),
    }
    provenance["recipe"] = recipe = recipe_of(cache, settings, split)
    with open_folder(out, progress) if out else nullcontext() as folder:
        if folder:
            with suppress(StorageError):
                done = Spotter.load(folder.root)
                is_done = done.provenance.get("recipe") == recipe and precision in (
                    "auto",
                    done.provenance.get("precision"),
                )
                if is_done and not replace:
                    _drop_checkpoints(folder)
                    return done
            check_model_folder(folder, "spotter", replace)
        weights: Weights = {}
        mixtures = None
        if settings.learns:
            samplers = (
                WindowSampler(cache.of(split.train), settings),
                WindowSampler(cache.of(split.validation), settings),
            )
            if autoencoder:
                if settings.density == "mdn":
                    raise AdsmeError("a trained autoencoder can be kept only under the density gmm")
                weights = {name: arrays for name, arrays in autoencoder.weights.items() if name != "density"}
            elif settings.features == "autoencoder":
                from adsme_tf.training.trainer import Trainer

                trainer = Trainer(settings, samplers, folder, recipe, precision, strategy, jit_compile, progress)
                weights = trainer.fit_autoencoder()
                provenance |= {"precision": trainer.precision, "history": trainer.history}
            mixtures = fit_density(make_encoder(settings, weights), samplers[0], settings, progress)
            if settings.density == "mdn":
                weights = trainer.fit_density(mixtures)
        spotter = Spotter(settings, weights, mixtures, provenance=provenance)
        spotter = spotter.calibrated(cache.of(split.validation), progress)
        if folder:
            spotter.save(folder.root, replace)
            _drop_checkpoints(folder)
        return spotter


def _drop_checkpoints(folder: Folder) -> None:
    for file in list((folder.root / CHECKPOINTS).glob("*.h5")):
        folder.remove(f"{CHECKPOINTS}/{file.name}")


def split_of(cache: Cache) -> Split:
    return default_split(cache.layout, cache.people, labelled=any(clip.clip.micro for clip in cache.clips))


def recipe_of(cache: Cache, settings: Settings, split: Split) -> str:
    """Changes whenever training would give another model, which the spelling of people and emotions does not."""
    clips = [
        (
            plain(c.person),
            tuple(changed(x, emotion=x.emotion.lower()) for x in c.clip.labels),
            fingerprint(c.file),
            *c.clip.undecided,
        )
        for c in cache.clips
    ]
    return short_hash(__version__, settings, Split(*(tuple(map(plain, part)) for part in astuple(split))), clips)


def fit_density(encoder: Encoder, sampler: WindowSampler, settings: Settings, progress: Progress = SILENT) -> Mixtures:
    """The GMMs, on the latents of normal windows at every scale."""
    room = (sampler.longest - 1) // max(settings.scales) + 1 - settings.window
    run = int(np.clip(1 + room // settings.hop, 1, _RUN))
    count, latents = -(-settings.density_windows // run), []
    with progress.task("Fitting the GMMs", count) as advance:
        for blocks, _ in sampler.draw(
            count, settings.window + (run - 1) * settings.hop, settings.scales, [settings.seed]
        ):
            latents.append(encoder.per_window(encoder.per_step(blocks))[:: settings.hop])
            advance()
        return fit_mixtures(np.concatenate(latents), settings.components, settings.subspace, settings.seed)
