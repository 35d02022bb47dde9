"""One module a command or group. Each has a `register(app)`, and imports what is heavy only when it runs."""
