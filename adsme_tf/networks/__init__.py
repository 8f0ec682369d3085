"""The Keras networks. Importing this package loads TensorFlow, quietly."""

from adsme_tf.networks.quiet import load_tensorflow

load_tensorflow()
