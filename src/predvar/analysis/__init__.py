"""From predictions to numbers with error bars, and from those to verdicts."""
