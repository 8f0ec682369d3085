"""The settings of the one pipeline, and the presets that name its useful corners."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal, get_args, get_origin

from adsme_tf.errors import AdsmeError

MAX_GB = 256  # of memory that settings may ask for; the paper preset asks for about 3


@dataclass(frozen=True)
class Settings:
    """The defaults are the `motion` preset. A *step* is a frame for pixel input and 1/50 s for motion input."""

    name: str = "motion"

    # What the blocks hold
    input: Literal["motion", "pixels"] = "motion"
    block_size: int = 6  # flow vectors or pixels along a block's side

    # Windows (ADS-ME section 3.1.2)
    window: int = 12  # TW, in steps
    hop: int = 6  # steps between windows; each window scores its last `hop` steps
    scales: tuple[int, ...] = (1, 2, 3)  # S

    # What describes a window. The last two need no training.
    features: Literal["autoencoder", "lbp-top", "3d-hog", "flow", "lbp-difference"] = "autoencoder"
    conv_layers: int = 2
    filters: int = 16  # each ConvLSTM has half as many, so that two of them fill a latent
    dropout: float = 0.1

    # Density (section 3.1.4). The GMMs are always fitted; "mdn" adds the network and scores with it.
    density: Literal["gmm", "mdn"] = "mdn"
    components: int = 5  # M
    subspace: int = 12  # principal axes that have a full covariance
    density_windows: int = 4000  # windows that the GMMs are fitted on

    # From likelihoods to events
    decision: Literal["pulses", "adaptive", "peaks"] = "pulses"
    smoothing: float = 10.0  # sigma in steps, for the adaptive threshold (section 3.2.2)
    false_alarms: float = 2.0  # the gate's default, in events a minute of normal footage

    # Training: epochs of each stage, each epoch being `steps` batches of `batch` windows
    conv_epochs: int = 3
    recurrent_epochs: int = 2
    whole_epochs: int = 6
    mdn_epochs: int = 12
    joint_epochs: int = 0  # the density network and the autoencoder together
    steps: int = 200
    batch: int = 64
    learning_rate: float = 0.003
    seed: int = 0

    def __post_init__(self) -> None:
        for setting in fields(self):
            if get_origin(setting.type) is Literal and getattr(self, setting.name) not in get_args(setting.type):
                raise AdsmeError(f"the setting {setting.name} must be one of {', '.join(get_args(setting.type))}")
        counts = ("block_size", "window", "hop", "conv_layers", "filters", "components", "subspace", "steps", "batch")
        if self.conv_layers > 12:
            raise AdsmeError(f"the setting conv_layers may be 12 at most, not {self.conv_layers}")
        for name in (*counts, "density_windows", "learning_rate", "false_alarms", "smoothing"):
            if not getattr(self, name) > 0:
                raise AdsmeError(f"the setting {name} must be above 0, not {getattr(self, name)}")
        rules = {
            "hop may not exceed window": self.hop <= self.window,
            "filters must be even": self.filters % 2 == 0,
            "dropout must be at least 0 and under 1": 0 <= self.dropout < 1,
            "scales must be whole numbers from 1": bool(self.scales) and min(self.scales) >= 1,
            "motion input has blocks of 6": self.input == "pixels" or self.block_size == 6,
            "LBP and HOG features need pixel input": self.input == "pixels" or self.features in ("autoencoder", "flow"),
            "epochs and the seed may not be negative": all(
                value >= 0 for name, value in vars(self).items() if name.endswith(("epochs", "seed"))
            ),
            "the decision pulses needs motion input": self.decision != "pulses" or self.input == "motion",
            "the density network needs the autoencoder and motion input": self.density == "gmm"
            or (self.features, self.input) == ("autoencoder", "motion"),
            f"training would need about {self.training_gb:,.0f} GB, past the limit of {MAX_GB}; lower batch, window, "
            "block_size, filters or density_windows": self.training_gb <= MAX_GB,
        }
        for rule, holds in rules.items():
            if not holds:
                raise AdsmeError(f"bad settings: {rule}")

    @property
    def block_shape(self) -> tuple[int, int, int]:
        return self.block_size, self.block_size, 2 if self.input == "motion" else 1

    @property
    def lstm_filters(self) -> int:
        return self.filters // 2

    @property
    def latent_side(self) -> int:
        return -(-self.block_size // 2**self.conv_layers)

    @property
    def training_gb(self) -> float:
        """Roughly: a batch's largest feature maps with their gradients, the weights, and the latents for the GMMs."""
        maps = 12 * self.batch * self.window * self.block_size**2 * self.filters
        weights = 4 * 9 * (2 * self.conv_layers + 10) * self.filters**2
        latents = 2 * 16 * self.density_windows * self.latent_side**2 * self.filters
        return 4 * (maps + weights + latents) / 1e9

    @property
    def learns(self) -> bool:
        return self.features not in ("flow", "lbp-difference")

    def changed(self, assignments: Iterable[str]) -> "Settings":
        """With settings given as text, such as `window=30` or `scales=1,2`."""
        changes = {}
        for name, _, text in (assignment.partition("=") for assignment in assignments):
            if name not in vars(self):
                raise AdsmeError(f"no setting is called {name!r}; choose from {', '.join(vars(self))}")
            kind = type(getattr(self, name))
            try:
                changes[name] = tuple(map(int, text.split(","))) if kind is tuple else kind(text)
            except ValueError:
                raise AdsmeError(f"the setting {name} takes a value like {getattr(self, name)}, not {text!r}") from None
        return replace(self, **changes)  # type: ignore[arg-type]

    def quick(self) -> "Settings":
        """A narrow network and a short run, for tests and notebooks. It reads the same cache."""
        epochs = {"conv_epochs": 2, "recurrent_epochs": 1, "whole_epochs": 1, "mdn_epochs": 2}
        return replace(self, filters=8, subspace=8, density_windows=80, steps=25, learning_rate=0.005, **epochs)  # type: ignore[arg-type]


MOTION = Settings()
PAPER = Settings(
    name="paper",
    input="pixels",
    block_size=90,
    window=20,
    hop=1,
    conv_layers=4,
    filters=128,
    dropout=0.65,
    density="gmm",
    subspace=32,
    density_windows=2000,
    decision="adaptive",
    conv_epochs=20,
    recurrent_epochs=20,
    whole_epochs=40,
    steps=100,
    batch=2,
    learning_rate=0.001,
)
FLOW = Settings(name="flow", features="flow", density="gmm")
LBP = Settings(name="lbp", input="pixels", block_size=32, features="lbp-difference", density="gmm", decision="peaks")
PRESETS = {settings.name: settings for settings in (MOTION, PAPER, FLOW, LBP)}


def preset(name: str | Settings) -> Settings:
    """The settings that go by a name; settings themselves pass through."""
    if isinstance(name, Settings):
        return name
    if name not in PRESETS:
        raise AdsmeError(f"no preset is called {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
