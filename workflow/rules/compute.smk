"""From raw data to tables. The plan says what each job reads, and the runner what it does."""

PREPARE = session.stage("data/{split}.npz")
TRAIN = session.stage("train/{block}.npz")
PREDICT = session.stage("predict/{evaluation}.npz")
DECOMPOSE = session.stage("tables/{experiment}.csv")


rule prepare:
    """Read one split of a data set, and order it by content."""
    input:
        PREPARE.inputs,
    output:
        PREPARE.output,
    params:
        key=PREPARE.key,
    threads: PREPARE.threads
    resources:
        **PREPARE.resources,
    message:
        "prepare {params.key}"
    shell:
        PREPARE.command


rule train:
    """Train one block of members at one width."""
    input:
        TRAIN.inputs,
    output:
        TRAIN.output,
    params:
        key=TRAIN.key,
    threads: TRAIN.threads
    resources:
        **TRAIN.resources,
    message:
        "train {params.key}"
    shell:
        TRAIN.command


rule predict:
    """Evaluate all of an experiment's members on one set."""
    input:
        PREDICT.inputs,
    output:
        PREDICT.output,
    params:
        key=PREDICT.key,
    threads: PREDICT.threads
    resources:
        **PREDICT.resources,
    message:
        "predict {params.key}"
    shell:
        PREDICT.command


rule decompose:
    """Reduce an experiment's predictions to its table, and to the evidence for its claims."""
    input:
        DECOMPOSE.inputs,
    output:
        DECOMPOSE.output,
        session.path("evidence/{experiment}.json"),
    params:
        key=DECOMPOSE.key,
    threads: DECOMPOSE.threads
    resources:
        **DECOMPOSE.resources,
    message:
        "decompose {params.key}"
    shell:
        DECOMPOSE.command
