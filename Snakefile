import sys
from pathlib import Path

# In a checkout, use the source beside this file, whatever is installed.
sys.path.insert(0, str(Path(workflow.basedir) / "src"))


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        report=session.path("report.html"),


include: "workflow/rules/compute.smk"
include: "workflow/rules/present.smk"
