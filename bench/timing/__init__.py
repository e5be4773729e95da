"""The clock, and what must happen before it starts: layout and warm-up."""
