cores: all
# The records decide what is out of date, and pass that on as a time stamp: see docs/contributing.md.
rerun-triggers: mtime
# The workflow holds a lock of its own, which a crash releases.
nolock: true
rerun-incomplete: true
scheduler: greedy
quiet: [host]
