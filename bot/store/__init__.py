"""The journal: migrations and typed queries. The only place with SQL."""
