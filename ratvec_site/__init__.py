"""The Django project, its apps and the `ratvec` command."""
