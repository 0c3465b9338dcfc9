# The bridge to the plan. `Jobs(pattern)` gives a rule the jobs whose first output matches the pattern:
#
#   .reads(prefix)   a job's inputs under that prefix; `ancient` unless the job is out of date
#   .stale           a marker that makes the job run again, if its record no longer holds
#   .command         runs the job, and writes its record and its log
#
# docs/architecture.md says why records, and not time stamps, decide what runs.

from predvar.pipeline import fetch
from predvar.pipeline.dispatch import Dispatch
from predvar.pipeline.session import Session

session = Session(workflow)
# Caps `mem_mb` and `gpu` in a local run, and holds back the jobs that depend on a download.
dispatch = Dispatch(session, after_downloads=lambda: checkpoints.download_sets.get())
Jobs = dispatch.jobs


wildcard_constraints:
    dataset=r"[\w-]+",
    split=r"(train|test)(\.like-[\w-]+)?",
    experiment=r"[\w-]+",
    ensemble=r"[^/]+",
    width=r"\d+",
    first=r"\d+",
    last=r"\d+",
    points=r"[\w-]+",
