"""`retinue doctor --live`: the checks that spend money, send a message or wait for the service."""
