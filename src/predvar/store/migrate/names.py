"""The labels that the name of a model or baseline stood for in formats 1 to 3."""

from predvar.analysis.predictions import CENTRED_LOGITS, FINER, INTERACTION, NONE, OUTPUTS, SIGNALS, Model

TERMS = ("v_a", "v_c", "v_i", "v_cor")
OF_PROBABILITIES = ("entropy", "mutual_information", "max_probability")
MEMBERLESS = ("gp", "limit", "norm")


def model(name: str, sgd_form: str = OUTPUTS) -> Model:
    """A name does not say whether an SGD ensemble predicts outputs or probabilities, so `sgd_form` does."""
    for known in (FINER, INTERACTION, *SIGNALS):
        if known.name == name:
            return known
    if name in TERMS:
        return Model(name, "lin")
    if name in MEMBERLESS:
        return Model(name, NONE, form=NONE)
    if name in OF_PROBABILITIES:
        return Model(name, "sgd", "plain", sgd_form)
    trainer, _, construction = name.partition("_")
    if trainer == "logits":
        return Model(name, "sgd", construction or "plain", CENTRED_LOGITS)
    return Model(name, trainer, construction or "plain", sgd_form if trainer == "sgd" else OUTPUTS)
