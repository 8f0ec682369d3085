"""How fast the other stages are, each against what bounds it: stages.py WORK [PART...]

The parts are sliding, preparing, training, features and exported. Run it on an otherwise idle machine.
"""

import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from adsme_tf.networks.autoencoder import Autoencoder  # first, since it loads TensorFlow quietly

# isort: split
import keras
import numpy as np
import tensorflow as tf
from speed import Rows, fastest

import adsme_tf
from adsme_tf.config import MOTION, PAPER
from adsme_tf.databases.layouts import read_source
from adsme_tf.evaluation.tables import Table
from adsme_tf.features.handcrafted import Hog3d, LbpTop
from adsme_tf.features.sliding import Slider
from adsme_tf.footage.blocks import as_float
from adsme_tf.footage.frames import Footage
from adsme_tf.networks.convlstm import ConvLSTM
from adsme_tf.networks.encoding import LatentEncoder
from adsme_tf.postprocess.mixtures import fit_mixtures
from adsme_tf.training.cache import Cache
from adsme_tf.training.sampling import WindowSampler
from adsme_tf.training.stages import autoencoder_stages


def stand_in(work: Path) -> Path:
    return adsme_tf.synthesize(work / "stand-in", "casme2")


def cache_of(work: Path, settings: adsme_tf.Settings) -> Cache:
    return adsme_tf.prepare(stand_in(work), work / settings.name, settings)


def stock_encoder(network: Autoencoder) -> keras.Model:
    """The same weights in `TimeDistributed` and `ConvLSTM2D`. Those lack peepholes, which are 0 before training."""
    parts = network.recurrence.layers
    cells = [layer.cell for layer in parts if isinstance(layer, ConvLSTM)]
    [between] = (layer for layer in parts if isinstance(layer, keras.layers.GroupNormalization))
    gates = network.input_gates, next(layer for layer in parts if isinstance(layer, keras.layers.Conv2D))
    window = x = keras.Input((PAPER.window, *PAPER.block_shape))
    outputs = []
    for before, gate, cell in zip((network.convolutions, between), gates, cells):
        lstm = keras.layers.ConvLSTM2D(cell.filters, 3, padding="same", return_sequences=True)
        x = lstm(keras.layers.TimeDistributed(before)(x))
        kernel, bias = gate.get_weights()
        lstm.set_weights([kernel, cell.kernel.numpy(), bias])
        outputs.append(x[:, -1])
    return keras.Model(window, keras.ops.concatenate(outputs, axis=-1))


def sliding(work: Path) -> Rows:
    network, blocks = Autoencoder(PAPER), next(cache_of(work, PAPER).clips[0].pieces()).blocks[:60]
    encoder, stock = LatentEncoder(network), tf.function(stock_encoder(network), jit_compile=True)
    windows = [as_float(blocks[end - PAPER.window : end]).swapaxes(0, 1) for end in range(30, 36)]
    ours, theirs = (
        Slider(encoder).latents(blocks),
        np.stack([stock(window).numpy().reshape(16, -1) for window in windows]),
    )
    gap = np.abs(ours[29:35] - theirs).max()
    shared = fastest(lambda: Slider(encoder).latents(blocks), 2) / len(blocks)
    anew = fastest(lambda: [stock(window).numpy() for window in windows], 2) / len(windows)
    detail = f"{1000 * anew:.0f} and {1000 * shared:.0f} ms a frame; the latents differ by {gap:.0e} at most"
    yield ["Full-size scoring: stock layers under XLA, over ours", anew / shared, detail]


def preparing(work: Path) -> Rows:
    clips = read_source(stand_in(work)).clips
    reading = fastest(lambda: [sum(1 for _ in Footage(clip.path, clip.fps)) for clip in clips])
    for settings in (MOTION, PAPER):

        def prepare(settings: adsme_tf.Settings = settings) -> None:
            shutil.rmtree(work / settings.name, ignore_errors=True)
            cache_of(work, settings)

        taken = fastest(prepare, 2)
        yield [
            f"prepare, {settings.name}: over reading the frames",
            taken / reading,
            f"{taken:.1f} and {reading:.1f} s",
        ]
    recognizer = adsme_tf.train_recognizer(stand_in(work), protocols=(), cache=work / "samples")
    taken = fastest(lambda: adsme_tf.recognize([clip.path for clip in clips], recognizer), 2)
    yield ["recognize, whole clips: over reading the frames", taken / reading, f"{taken:.1f} and {reading:.1f} s"]


def training(work: Path) -> Rows:
    for settings, steps in ((MOTION, 100), (PAPER, 8)):
        sampler = WindowSampler(cache_of(work, settings).clips, settings)
        for stage in autoencoder_stages(Autoencoder(settings), 1)[::2]:
            feeding = fastest(lambda: list(stage.batches(sampler, 200, [0])), 2) / 200  # noqa: B023
            [batch] = stage.batches(sampler, 1, [0])
            stage.objective.compile("adam", lambda _, losses: losses)
            learning = fastest(lambda: stage.objective.train_on_batch(batch, np.zeros(len(batch))), steps // 2)  # noqa: B023
            detail = f"{1000 * feeding:.1f} and {1000 * learning:.0f} ms"
            yield [
                f"train, {settings.name}, {stage.name}: making a batch, over learning from it",
                feeding / learning,
                detail,
            ]
    small, large = (np.random.default_rng(0).standard_normal((count, 16, 4608), np.float32) for count in (400, 2000))
    few, many = (fastest(partial(fit_mixtures, latents, 5, 32), 1) for latents in (small, large))
    yield ["16 full-size GMMs: 2000 windows over 400", many / few, f"{many:.1f} and {few:.1f} s"]


def features(work: Path) -> Rows:
    blocks, network = next(cache_of(work, PAPER).clips[0].pieces()).blocks[:60], LatentEncoder(Autoencoder(PAPER))
    learned = fastest(lambda: Slider(network).latents(blocks), 2)
    for name, encoder in (("LBP-TOP", LbpTop(PAPER)), ("3D-HOG", Hog3d(PAPER))):
        taken = fastest(partial(Slider(encoder).latents, blocks))
        yield [f"{name}: over the full-size encoder", taken / learned, f"{1000 * taken / len(blocks):.1f} ms a frame"]


def exported(work: Path) -> Rows:
    spotter, piece = adsme_tf.Spotter.load(), next(cache_of(work, MOTION).clips[0].pieces())
    saved = tf.saved_model.load(str(spotter.export(work / "saved")))
    for times in (1, 15):
        rows = np.tile(np.arange(len(piece.blocks)), times)
        long = replace(piece, blocks=piece.blocks[rows], context=piece.context[rows])
        inputs = {"blocks": as_float(long.blocks), "context": as_float(long.context)}
        theirs = fastest(lambda: saved.signatures["score_sequence"](**inputs), 5)  # noqa: B023
        ours = fastest(lambda: spotter.scorer.score([long]), 5)  # noqa: B023
        detail = f"{1000 * theirs:.0f} and {1000 * ours:.0f} ms"
        yield [f"The SavedModel on {len(rows)} steps: over the package", theirs / ours, detail]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sliding, preparing, training, features, exported)}
    found = [row for name in sys.argv[2:] or parts for row in parts[name](Path(sys.argv[1]))]
    print(Table("", "Speed of the other stages", ["what", "ratio of times", "from"], found).markdown())
