"""Full-batch training on the squared error. `loop.Descent` is the interface of `momentum.py` and `flow.py`."""
