"""A module per trainer. Its functions give nested mappings of arrays, as `stages/results.py` reads them:

train(spec, task)                       what is kept of a block of members
predict(ensemble, points, task)         every member's predictions, or else
predict_together(ensemble, sets, task)  the same on several sets at once
"""
