"""Suite files: their schema, how they are found and checked, and their grids."""
