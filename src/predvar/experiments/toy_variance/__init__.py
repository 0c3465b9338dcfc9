"""The paper's Figure 1: where each noise source makes an ensemble uncertain."""
