"""Models over many tables: how each did on one table, and their ranks over all."""
