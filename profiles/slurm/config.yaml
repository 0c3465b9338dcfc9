# snakemake --workflow-profile profiles/slurm. See docs/performance.md.
executor: slurm
jobs: 100
latency-wait: 60
show-failed-logs: true
# A job that is cut off at its time limit, or loses its node, is submitted again and resumes from its checkpoint.
retries: 5
# One failed job does not hold up the other experiments.
keep-going: true
# As in profiles/default, which this one replaces.
rerun-triggers: mtime
nolock: true
rerun-incomplete: true
scheduler: greedy
# Name your site's account and partitions here if it needs them. Jobs that ask for a GPU go to `gpu_partition`.
# default-resources:
#   slurm_account: myproject
#   slurm_partition: compute
#   gpu_partition: gpu
