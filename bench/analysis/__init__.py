"""What a run's results support: intervals, ties and the model to use."""
