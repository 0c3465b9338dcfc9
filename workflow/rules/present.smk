# From tables to figures, verdicts and the report.

verdicts = Jobs("claims.csv")
page = Jobs("report.html")

for experiment in session.experiments.values():
    figure = Jobs(experiment.figure_outputs[0])

    rule:
        """Draw one figure. The rule has the figure's name and owns its files, so `-f` redraws it."""
        name:
            experiment.name
        input:
            table=figure.reads("tables/"),
            stale=figure.stale,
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
            python=PYTHON,
            key=figure.key,
        message:
            "plot {output[0]}"
        shell:
            "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
            " 2>&1 | tee {log:q} >&2"


rule claims:
    """Give each claim its verdicts, and each comparison its conclusion."""
    input:
        evidence=verdicts.reads("evidence/"),
        stale=verdicts.stale,
    output:
        claims=report(update(verdicts.output), category="verdicts"),
        conclusions=report(update(session.path("conclusions.csv")), category="verdicts"),
    log:
        verdicts.log,
    threads: verdicts.threads
    resources:
        **verdicts.resources,
    params:
        python=PYTHON,
        key=verdicts.key,
    message:
        "claims {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"


rule html_report:
    """Fill the template of the HTML report."""
    input:
        claims=page.reads("claims.csv"),
        conclusions=page.reads("conclusions.csv"),
        figures=page.reads("figures/"),
        tables=page.reads("tables/"),
        stale=page.stale,
    output:
        update(page.output),
    log:
        page.log,
    threads: page.threads
    resources:
        **page.resources,
    params:
        python=PYTHON,
        key=page.key,
    message:
        "report {output[0]}"
    shell:
        "{params.python} -m predvar.pipeline.runner {params.key:q} {threads} {resources.gpu} {resources.mem_mb}"
        " 2>&1 | tee {log:q} >&2"
