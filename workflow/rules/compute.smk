# From raw data to tables. The plan says what each job reads, and the runner what it does.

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
    threads: PREPARE.threads
    resources:
        **PREPARE.resources,
    params:
        key=PREPARE.key,
    message:
        "prepare {output[0]}"
    shell:
        PREPARE.command


rule train:
    """Train one block of members at one width."""
    input:
        TRAIN.inputs,
    output:
        TRAIN.output,
    threads: TRAIN.threads
    resources:
        **TRAIN.resources,
    params:
        key=TRAIN.key,
    message:
        "train {output[0]}"
    shell:
        TRAIN.command


rule predict:
    """Evaluate all of an experiment's members on one set."""
    input:
        PREDICT.inputs,
    output:
        PREDICT.output,
    threads: PREDICT.threads
    resources:
        **PREDICT.resources,
    params:
        key=PREDICT.key,
    message:
        "predict {output[0]}"
    shell:
        PREDICT.command


rule decompose:
    """Reduce an experiment's predictions to its table, and to the evidence for its claims."""
    input:
        DECOMPOSE.inputs,
    output:
        DECOMPOSE.output,
        session.path("evidence/{experiment}.json"),
    threads: DECOMPOSE.threads
    resources:
        **DECOMPOSE.resources,
    params:
        key=DECOMPOSE.key,
    message:
        "decompose {output[0]}"
    shell:
        DECOMPOSE.command
