"""The one place that knows the files of earlier releases. It gives each in today's form, and changes none on disk.

Only the readers in `store/` call these modules, so all other code sees today's forms alone. Earlier releases put
meaning into names, such as `gd_c` and `mlp.r1`, and only this package reads it back out. tests/released/ has a run of
each release.
"""
