# From tables to figures, verdicts and the report:
#
#   decompose -> one rule for each figure -> html_report
#   decompose -> claims -> html_report

verdicts = Jobs("claims.csv")
page = Jobs("report.html")

for experiment in session.experiments.values():
    figure = Jobs(experiment.figure_outputs[0])

    rule:
        """Draw one figure. The rule has the figure's name and owns its files, so `-f` redraws it."""
        name:
            experiment.name
        input:
            settings=figure.settings,
            tables=figure.reads("tables/*.csv"),
            evidence=figure.reads("evidence/*.json"),
        output:
            png=report(update(figure.output), caption=str(experiment.kind.caption_file), category=experiment.kind.name),
            others=[update(session.path(key)) for key in experiment.figure_outputs[1:]],
        log:
            figure.log,
        priority: figure.priority
        threads: figure.threads
        resources:
            **figure.resources,
        params:
            predvar_job=PREDVAR_JOB,
        message:
            "plot {output[0]}"
        shell:
            "{params.predvar_job} plot {input.settings:q} --tables {input.tables:q} --evidence {input.evidence:q}"
            " --out {output:q}"
            " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule claims:
    """Give each claim its verdicts, and each comparison its conclusion."""
    input:
        settings=verdicts.settings,
        evidence=verdicts.reads("evidence/*.json"),
    output:
        claims=report(update(verdicts.output), category="verdicts"),
        conclusions=report(update(session.path("conclusions.csv")), category="verdicts"),
    log:
        verdicts.log,
    threads: verdicts.threads
    resources:
        **verdicts.resources,
    params:
        predvar_job=PREDVAR_JOB,
    message:
        "claims {output[0]}"
    shell:
        "{params.predvar_job} claims {input.settings:q} --evidence {input.evidence:q} --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"


rule html_report:
    """Fill the template of the HTML report."""
    input:
        settings=page.settings,
        verdicts=page.reads("claims.csv", "conclusions.csv"),
        figures=page.reads("figures/*.png"),
        tables=page.reads("tables/*.csv"),
    output:
        update(page.output),
    log:
        page.log,
    threads: page.threads
    resources:
        **page.resources,
    params:
        predvar_job=PREDVAR_JOB,
    message:
        "report {output[0]}"
    shell:
        "{params.predvar_job} report {input.settings:q}"
        " --verdicts {input.verdicts:q} --figures {input.figures:q} --tables {input.tables:q}"
        " --out {output:q}"
        " --threads {threads} --gpus {resources.gpu} --mem-mb {resources.mem_mb} 2>&1 | tee {log:q} >&2"
