# From raw data to tables.

prepared = Jobs("data/{dataset}.{split}.npz")
block = Jobs("train/{experiment}/{ensemble}/h{width}/members-{first}-{last}.npz")
prediction = Jobs("predict/{experiment}/{points}.npz")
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
        prepared.output,
    log:
        prepared.log,
    threads: prepared.threads
    resources:
        **prepared.resources,
    params:
        key=prepared.key,
    message:
        "prepare {output[0]}"
    shell:
        "{python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule train:
    """Train one block of members at one width."""
    input:
        data=block.reads("data/"),
        stale=block.stale,
    output:
        block.output,
    log:
        block.log,
    threads: block.threads
    resources:
        **block.resources,
    params:
        key=block.key,
    message:
        "train {output[0]}"
    shell:
        "{python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule predict:
    """Evaluate an experiment's members on one set."""
    input:
        data=prediction.reads("data/"),
        members=prediction.reads("train/"),
        stale=prediction.stale,
    output:
        prediction.output,
    log:
        prediction.log,
    threads: prediction.threads
    resources:
        **prediction.resources,
    params:
        key=prediction.key,
    message:
        "predict {output[0]}"
    shell:
        "{python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule decompose:
    """Reduce an experiment to its table and evidence. One that keeps no weights has predicted in training."""
    input:
        predictions=table.reads("predict/"),
        members=table.reads("train/"),
        stale=table.stale,
    output:
        table=table.output,
        evidence=session.path("evidence/{experiment}.json"),
    log:
        table.log,
    threads: table.threads
    resources:
        **table.resources,
    params:
        key=table.key,
    message:
        "decompose {output[0]}"
    shell:
        "{python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"
