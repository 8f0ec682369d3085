"""FMER's small network. The paper gives its kinds of layer and their number, but not their sizes."""

import keras
from keras import layers


def cnn10(shape: tuple[int, ...], classes: int) -> keras.Model:
    """Ten layers: three times a convolution, a normalisation and a pooling; then a dense layer with softmax."""
    x = maps = keras.Input(shape)
    for filters in (16, 32, 64):
        x = layers.Conv2D(filters, 3, padding="same", activation="relu")(x)
        x = layers.MaxPooling2D()(layers.BatchNormalization(momentum=0.9)(x))
    return keras.Model(maps, layers.Dense(classes, "softmax")(layers.Dropout(0.5)(layers.Flatten()(x))), name="cnn10")
