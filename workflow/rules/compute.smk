# From raw data to tables.

prepared = Jobs("data/{dataset}.{split}.npz")
block = Jobs("train/{experiment}/{ensemble}/h{width}/members-{first}-{last}.npz")
prediction = Jobs("predict/{experiment}/test.npz")
replicate = Jobs("scores/{experiment}/{ensemble}.npz")
table = Jobs("tables/{experiment}.csv")


rule download_sets:
    """Fetch the missing data sets, and build nothing."""
    input:
        session.download,


rule prepare:
    """Read one split of a data set, and order it by content. An OOD set may take the form of a training set."""
    input:
        training_set=prepared.reads("data/"),
        stale=prepared.stale,
    output:
        update(prepared.output),
    log:
        prepared.log,
    priority: prepared.priority
    threads: prepared.threads
    resources:
        **prepared.resources,
    params:
        python=PYTHON,
        key=prepared.key,
    message:
        "prepare {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule train:
    """Train one block of members at one width."""
    input:
        data=block.reads("data/"),
        stale=block.stale,
    output:
        update(block.output),
    log:
        block.log,
    priority: block.priority
    threads: block.threads
    resources:
        **block.resources,
    params:
        python=PYTHON,
        key=block.key,
    message:
        "train {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule predict:
    """Evaluate an experiment's members on its test points, if it has no OOD sets."""
    input:
        data=prediction.reads("data/"),
        members=prediction.reads("train/"),
        stale=prediction.stale,
    output:
        update(prediction.output),
    log:
        prediction.log,
    priority: prediction.priority
    threads: prediction.threads
    resources:
        **prediction.resources,
    params:
        python=PYTHON,
        key=prediction.key,
    message:
        "predict {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule score:
    """Predict and score one replicate of an OOD experiment, on every set."""
    input:
        data=replicate.reads("data/"),
        members=replicate.reads("train/"),
        stale=replicate.stale,
    output:
        scores=update(replicate.output),
        predictions=update(session.path("predict/{experiment}/{ensemble}/members.npz")),
    log:
        replicate.log,
    priority: replicate.priority
    threads: replicate.threads
    resources:
        **replicate.resources,
    params:
        python=PYTHON,
        key=replicate.key,
    message:
        "score {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule decompose:
    """Reduce an experiment to its table and evidence. One that keeps no weights has predicted in training."""
    input:
        scores=table.reads("scores/"),
        predictions=table.reads("predict/"),
        members=table.reads("train/"),
        stale=table.stale,
    output:
        table=update(table.output),
        evidence=update(session.path("evidence/{experiment}.json")),
    log:
        table.log,
    priority: table.priority
    threads: table.threads
    resources:
        **table.resources,
    params:
        python=PYTHON,
        key=table.key,
    message:
        "decompose {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"
