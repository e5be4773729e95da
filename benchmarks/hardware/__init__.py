"""`.ci/gpu`: the product's own commands on a real GPU, one after another. It times no model."""
