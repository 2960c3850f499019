"""Retinue: a self-hosted team of long-lived AI personas."""
