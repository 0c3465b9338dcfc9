"""A module per trainer. Each has two functions, which give nested mappings of arrays as `stages/results.py` reads them:

train(spec, task)                  what is kept of a block of members
predict(ensemble, points, task)    every member's predictions
"""
