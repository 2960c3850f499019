"""What a persona can do. A tool describes an action, and the gate judges it."""
