"""fitbench: time tabular models beside their scores, on the GPU or the CPU."""
