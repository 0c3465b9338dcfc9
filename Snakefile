import sys
from pathlib import Path

# In a checkout, use the source beside this file, whatever is installed.
sys.path.insert(0, str(Path(workflow.basedir) / "src"))

from predvar.planning.session import Session

session = Session(workflow)


report: "workflow/report/workflow.rst"


rule all:
    default_target: True
    input:
        session.path("report.html"),


include: "workflow/rules/compute.smk"
include: "workflow/rules/present.smk"
