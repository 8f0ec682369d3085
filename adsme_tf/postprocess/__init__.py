"""From latents to events: mixtures, thresholds, calibration, bounds and place. Nothing here knows a network."""
