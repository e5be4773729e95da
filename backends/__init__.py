"""Where models run: one interface, one catalogue of models and three engines."""
