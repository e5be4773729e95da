"""What a run stores: the schema, the files, migrations and resuming."""
