"""Seeded fuzzers for the parsers. Each module holds the targets of one part of the program."""
