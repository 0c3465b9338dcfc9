# The bridge to the plan. `Jobs(pattern)` gives a rule the jobs whose first output matches the pattern:
#
#   .settings         a job's file under results/<run>/jobs/, which is written anew if its record no longer holds
#   .reads(pattern)   a job's inputs that match the pattern; `ancient` unless the job is out of date
#
# Outputs are marked `update`, or Snakemake would delete them before a job that may then fail.
# docs/contributing.md says why records, and not time stamps, decide what runs.

from predvar.pipeline.session import Session, job_command

session = Session(workflow)
Jobs = session.jobs
PREDVAR_JOB = job_command()


wildcard_constraints:
    dataset=r"[\w-]+",
    split=r"(train|test|weights)(\.like-[\w-]+)?",
    network=r"[\w-]+",
    images=r"[^/]+",
    span=r"[^/]+",
    experiment=r"[\w-]+",
    ensemble=r"[^/]+",
    width=r"\d+",
    first=r"\d+",
    last=r"\d+",
