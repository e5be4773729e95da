"""Running tasks in worker processes, here or on a cluster. It knows nothing of models."""
