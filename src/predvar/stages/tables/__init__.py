"""The decompose stage: one module per kind of experiment, from predictions to its table and evidence."""
