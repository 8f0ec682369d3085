"""A person's own recurring movements, learned from their ordinary footage."""

import numpy as np

_SAFE = 0.7  # of the threshold: where a habit's usual score is put


def fit_habits(profiles: np.ndarray, minutes: float, threshold: float) -> np.ndarray:
    """(actions,) divisors from the baseline's candidates (candidates, actions); 1 where nothing recurs.

    A habit's level is the score that its action reached at least twice, and about once a minute. A single movement may
    be a real micro-expression, and must not hide the next one.
    """
    nth = max(2, round(minutes))
    if len(profiles) < nth:
        return np.ones(profiles.shape[1], np.float32)
    level = np.sort(profiles, axis=0)[-nth]
    return np.maximum(1, level / (_SAFE * threshold)).astype(np.float32)
