"""What a run over many tables says of them all."""
