"""The page, table and terminal summary of a history."""
