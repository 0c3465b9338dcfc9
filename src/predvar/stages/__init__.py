"""A module for each rule. Its `run(spec, inputs, outputs, workspace)` reads files, calls the science, and writes files.

`outputs` are temporary paths, in the order of the job's outputs.
"""
