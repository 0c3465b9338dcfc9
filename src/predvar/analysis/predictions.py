"""The labelled form of an ensemble's predictions, which every trainer gives and every later stage takes.

Predictions are an `xarray.Dataset` of one ensemble, at one width, on one set of points:

    prediction       (model, member, point, output)
    final_loss       (model, member)    0 for a model that is solved, and not trained
    unconverged      (model, member)    whether the member missed its loss tolerance
    rank_deficient   (member)           whether its kernel has lower rank than the reference kernel
    ridge                               the ridge of a linear fit

Each `model` has the coordinates `trainer`, `construction` and `form`, so no code needs to read its name. The workflow
adds the scalar coordinates `width` and `set`. Some experiments ask for further variables:

    mean             (point, output)                    the prediction at infinite width
    kernel_drift     (member)                           how far training moved the kernel
    twin_signal      (signal, member, point, output)    the expansion of the plain member's linear twin
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jaxtyping import Float

from predvar.choices.constructions import CONSTRUCTIONS, Construction

if TYPE_CHECKING:
    import xarray as xr

NONE = "none"
"""The trainer or construction of what has none."""

OUTPUTS, PROBABILITIES, LOGITS, CENTRED_LOGITS, SIGNAL = (
    "outputs",
    "probabilities",
    "logits",
    "centred logits",
    "signal",
)
"""The forms of a model's values. A signal is a part of a linear member's expansion, and predicts nothing by itself."""


class Model(NamedTuple):
    """The labels of one row of `prediction`. `trainer` is `lin` for a linearised ensemble, or `gd` or `sgd`."""

    name: str
    trainer: str
    construction: str = NONE
    form: str = OUTPUTS

    @classmethod
    def of(cls, trainer: str, construction: Construction, form: str = OUTPUTS) -> "Model":
        return cls(
            construction.model("logits" if form == CENTRED_LOGITS else trainer), trainer, construction.name, form
        )


FINER = Model("gd_finer", "gd")
"""The plain member when it is trained a second time, with a smaller step and a tighter tolerance."""
PLAIN_LOGITS = Model("raw_logits", "sgd", "plain", LOGITS)
"""The plain ensemble's outputs under the cross-entropy, before the softmax."""
INTERACTION = Model("lin_i", "lin")
LINEAR_MODELS = (*(Model.of("lin", CONSTRUCTIONS[name]) for name in ("plain", "a", "c")), INTERACTION)
SIGNALS = tuple(Model(name, "lin", form=SIGNAL) for name in ("a0", "first_y", "first_f", "second_y", "second_f"))
"""`ensembles/linear.py` defines the linear models and the signals."""


def labelled(
    values: Mapping[Model, Float[np.ndarray, "M n C"]],
    members: Sequence[int] | None = None,
    *,
    final_loss: Mapping[Model, Any] | None = None,
    unconverged: Mapping[Model, Any] | None = None,
    rank_deficient: Any = False,
    ridge: float = 0.0,
) -> "xr.Dataset":
    """Predictions in their labelled form. `members` gives the members' indices, which otherwise count from 0."""
    import xarray as xr  # It is slow to import, and most train jobs never predict.

    prediction = np.stack(list(values.values()))
    count = prediction.shape[1]

    def by_member(given: Mapping[Model, Any] | None, dtype: type) -> tuple[tuple[str, str], np.ndarray]:
        rows = [np.broadcast_to((given or {}).get(model, 0), count) for model in values]
        return ("model", "member"), np.array(rows, dtype)

    names, trainers, constructions, forms = map(list, zip(*values, strict=True))
    return xr.Dataset(
        {
            "prediction": (("model", "member", "point", "output"), prediction),
            "final_loss": by_member(final_loss, float),
            "unconverged": by_member(unconverged, bool),
            "rank_deficient": ("member", np.zeros(count, bool) | rank_deficient),
            "ridge": ridge,
        },
        {
            "model": names,
            "trainer": ("model", trainers),
            "construction": ("model", constructions),
            "form": ("model", forms),
            "member": list(range(count) if members is None else members),
        },
    )


def of_linear(signals: Mapping[str, Float[np.ndarray, "M n C"]]) -> dict[Model, np.ndarray]:
    """What `ensembles/linear.py` gives by name, with each name replaced by its labels."""
    return {model: signals[model.name] for model in (*LINEAR_MODELS, *SIGNALS) if model.name in signals}


def stacked(members: Sequence[Mapping[Any, Any]]) -> dict[Any, np.ndarray]:
    """One array for each key of the members' mappings, with a first axis over the members."""
    return {key: np.stack([member[key] for member in members]) for key in members[0]}


def joined(blocks: Sequence["xr.Dataset"]) -> "xr.Dataset":
    """The predictions of several blocks of members, as one ensemble's."""
    import xarray as xr

    return xr.concat(blocks, "member", data_vars="minimal", coords="minimal", compat="override", join="exact")


def with_twin_signals(predictions: "xr.Dataset", signals: Mapping[str, Float[np.ndarray, "M n C"]]) -> "xr.Dataset":
    dims = ("signal", "member", "point", "output")
    return predictions.assign(twin_signal=(dims, np.stack(list(signals.values())))).assign_coords(signal=list(signals))


def twin_signals(predictions: "xr.Dataset") -> dict[str, Float[np.ndarray, "M n C"]]:
    return dict(zip(predictions["signal"].values.tolist(), predictions["twin_signal"].values, strict=True))


def unconverged(predictions: "xr.Dataset") -> dict[str, int]:
    """By model: how many members missed the loss tolerance."""
    counts = predictions["unconverged"].sum("member").values.tolist()
    return dict(zip(predictions["model"].values.tolist(), counts, strict=True))


def by_model(predictions: "xr.Dataset") -> dict[Model, Float[np.ndarray, "M n C"]]:
    """Each model's labels and members."""
    labels = (predictions[name].values.tolist() for name in ("model", "trainer", "construction", "form"))
    return dict(zip(map(Model, *labels), predictions["prediction"].values, strict=True))


def by_name(predictions: "xr.Dataset") -> dict[str, Float[np.ndarray, "M n C"]]:
    """Each model's name and members, as the formulas of `analysis/` take them."""
    return {model.name: values for model, values in by_model(predictions).items()}
