"""Naming the emotion of a clip or an event (FMER): samples, classifiers, validation and training."""
