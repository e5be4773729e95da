"""From a data set's columns to the matrices that models get, learnt from training rows only."""
