"""Pictures. Each function takes plain values or records and returns a Matplotlib figure."""
