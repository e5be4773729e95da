"""Many runs in order: their series, and the runs at which those changed."""
