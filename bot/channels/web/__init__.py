"""The dashboard. Only `hosting` may be imported by a home that leaves it off."""
