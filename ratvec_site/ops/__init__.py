"""Running the service: its processes, the sweep, health, and backups."""
