#!/usr/bin/env python
"""Django's own commands, such as `check --deploy` and `makemigrations`."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ratvec_site.settings")
    execute_from_command_line()
