"""The ways to learn a model and to search it. Each is a package that fulfils `interface.Method`."""
