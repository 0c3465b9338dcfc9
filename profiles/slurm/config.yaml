# snakemake --workflow-profile profiles/slurm. See docs/clusters.md.
executor: slurm
jobs: 100
latency-wait: 60
show-failed-logs: true
# As in profiles/default, which this one replaces.
rerun-triggers: mtime
nolock: true
rerun-incomplete: true
scheduler: greedy
# Name your site's account and partition here if it needs them.
# default-resources:
#   slurm_account: myproject
#   slurm_partition: compute
