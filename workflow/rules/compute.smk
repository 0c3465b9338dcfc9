# From raw data to tables.

downloads = session.jobs(fetch.KEY)
prepared = Jobs("data/{dataset}.{split}.npz")
block = Jobs("train/{experiment}/{ensemble}/h{width}/members-{first}-{last}.npz")
prediction = Jobs("predict/{experiment}/{points}.npz")
table = Jobs("tables/{experiment}.csv")


checkpoint download_sets:
    """Fetch the missing sets while other jobs run. What follows is then planned with the sets that came."""
    input:
        stale=dispatch.stale,
    output:
        str(fetch.OUTCOME),
    log:
        downloads.log,
    localrule: True
    threads: 0
    params:
        key=fetch.KEY,
    message:
        "download the missing data sets"
    shell:
        downloads.command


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
        prepared.command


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
        block.command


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
        prediction.command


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
        table.command
