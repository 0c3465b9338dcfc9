# The bridge to the plan. `Jobs(pattern)` gives a rule the jobs whose first output matches the pattern:
#
#   .reads(prefix)   a job's inputs under that prefix; `ancient` unless the job is out of date
#   .stale           a marker that makes the job run again, if its record no longer holds
#
# Outputs are marked `update`, or Snakemake would delete them before a job that may then fail.
# docs/contributing.md says why records, and not time stamps, decide what runs.

from predvar.pipeline.session import Session, python_command

session = Session(workflow)
Jobs = session.jobs
PYTHON = python_command()


wildcard_constraints:
    dataset=r"[\w-]+",
    split=r"(train|test)(\.like-[\w-]+)?",
    experiment=r"[\w-]+",
    ensemble=r"[^/]+",
    width=r"\d+",
    first=r"\d+",
    last=r"\d+",
