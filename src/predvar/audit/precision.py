"""Which recorded training can repeat only on the machine that did it."""

from predvar.store.records import Record
from predvar.wording import flatten


def trains_in_float32(record: Record) -> bool:
    """The keys are matched by their ends, since formats differ in what stands above them."""
    settings = flatten(record.settings) if record.stage == "train" else {}
    precisions = [value for key, value in settings.items() if key.endswith(".precision")]
    return "float32" in precisions or (not precisions and any(key.endswith("sgd.epochs") for key in settings))


def arithmetic(record: Record) -> str:
    """All that a record says of how its job's numbers were rounded."""
    ran = record.execution
    assert ran
    return repr([ran.device, ran.processor, ran.threads, record.xla_flags, record.code.packages])
