"""Worker processes, here or on a Dask cluster. It knows nothing of models."""
