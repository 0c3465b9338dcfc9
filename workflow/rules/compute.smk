# From raw data to tables:
#
#   prepare -> train -> score -> decompose       an OOD experiment
#   prepare -> train -> predict -> decompose     any other that keeps its members' weights
#   prepare -> train -> decompose                one whose train jobs also predict
#
# With `data.features`, the rule `features` stands between prepare and the others.
# A toy experiment has no prepare jobs, and `ood_size` no train jobs.

prepared = Jobs("data/{dataset}.{split}.npz")
embedded = Jobs("features/{network}/{images}/{span}.npz")
block = Jobs("train/{experiment}/{ensemble}/h{width}/members-{first}-{last}.npz")
prediction = Jobs("predict/{experiment}/test.npz")
replicate = Jobs("scores/{experiment}/{ensemble}.npz")
table = Jobs("tables/{experiment}.csv")


rule download_sets:
    """Fetch the missing data sets, and build nothing."""
    input:
        session.download,


rule prepare:
    """Read one split of a data set, and order it by content; or check a pretrained network's weights."""
    input:
        settings=prepared.settings,
        data=prepared.reads("data/*.train.npz"),
    output:
        update(prepared.output),
    log:
        prepared.log,
    priority: prepared.priority
    threads: prepared.threads
    resources:
        **prepared.resources,
    params:
        predvar_job=PREDVAR_JOB,
    message:
        "prepare {output[0]}"
    shell:
        "{params.predvar_job} prepare {input.settings:q} --data {input.data:q} --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule features:
    """Replace a subset's images by the features of a pretrained network."""
    input:
        settings=embedded.settings,
        data=embedded.reads("data/*.train.npz", "data/*.test.npz", "data/*.like-*.npz"),
        weights=embedded.reads("data/*.weights.npz"),
    output:
        update(embedded.output),
    log:
        embedded.log,
    priority: embedded.priority
    threads: embedded.threads
    resources:
        **embedded.resources,
    params:
        predvar_job=PREDVAR_JOB,
    message:
        "features {output[0]}"
    shell:
        "{params.predvar_job} features {input.settings:q} --data {input.data:q} --weights {input.weights:q} --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule train:
    """Train one block of an ensemble's members at one width."""
    input:
        settings=block.settings,
        data=block.reads("data/*.npz", "features/*.npz"),
    output:
        update(block.output),
    log:
        block.log,
    priority: block.priority
    threads: block.threads
    resources:
        **block.resources,
    params:
        predvar_job=PREDVAR_JOB,
    message:
        "train {output[0]}"
    shell:
        "{params.predvar_job} train {input.settings:q} --data {input.data:q} --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule predict:
    """Evaluate an experiment's members on its test points, if it has no OOD sets."""
    input:
        settings=prediction.settings,
        data=prediction.reads("data/*.npz", "features/*.npz"),
        members=prediction.reads("train/*.npz"),
    output:
        update(prediction.output),
    log:
        prediction.log,
    priority: prediction.priority
    threads: prediction.threads
    resources:
        **prediction.resources,
    params:
        predvar_job=PREDVAR_JOB,
    message:
        "predict {output[0]}"
    shell:
        "{params.predvar_job} predict {input.settings:q} --data {input.data:q} --members {input.members:q}"
        " --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule score:
    """Predict and score one replicate of an OOD experiment, on every set."""
    input:
        settings=replicate.settings,
        data=replicate.reads("data/*.npz", "features/*.npz"),
        members=replicate.reads("train/*.npz"),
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
        predvar_job=PREDVAR_JOB,
    message:
        "score {output[0]}"
    shell:
        "{params.predvar_job} score {input.settings:q} --data {input.data:q} --members {input.members:q}"
        " --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule decompose:
    """Reduce an experiment to its table and evidence, from whichever of these three inputs it has."""
    input:
        settings=table.settings,
        scores=table.reads("scores/*.npz"),
        predictions=table.reads("predict/*/test.npz"),
        members=table.reads("train/*.npz"),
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
        predvar_job=PREDVAR_JOB,
    message:
        "decompose {output[0]}"
    shell:
        "{params.predvar_job} decompose {input.settings:q}"
        " --scores {input.scores:q} --predictions {input.predictions:q} --members {input.members:q}"
        " --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"
