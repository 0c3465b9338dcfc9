# From tables to figures, verdicts and the report.

CLAIMS = session.stage("claims.csv")
REPORT = session.stage("report.html")

for experiment in session.experiments.values():
    figure = session.stage(experiment.figure_outputs[0])

    rule:
        """Draw one figure. The rule has the figure's name and owns its files, so `-f` redraws it."""
        name:
            experiment.name
        input:
            figure.inputs,
        output:
            report(figure.output, caption=f"../report/{experiment.kind}.rst", category=experiment.kind),
            [session.path(key) for key in experiment.figure_outputs[1:]],
        threads: figure.threads
        resources:
            **figure.resources,
        params:
            key=figure.key,
        message:
            "plot {output[0]}"
        shell:
            figure.command


rule claims:
    """Give each claim its verdict."""
    input:
        CLAIMS.inputs,
    output:
        report(CLAIMS.output, category="verdicts"),
    threads: CLAIMS.threads
    resources:
        **CLAIMS.resources,
    params:
        key=CLAIMS.key,
    message:
        "claims {output[0]}"
    shell:
        CLAIMS.command


rule html_report:
    """Fill the template of the HTML report."""
    input:
        REPORT.inputs,
    output:
        REPORT.output,
    threads: REPORT.threads
    resources:
        **REPORT.resources,
    params:
        key=REPORT.key,
    message:
        "report {output[0]}"
    shell:
        REPORT.command
