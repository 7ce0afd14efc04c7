#!/usr/bin/env python
"""Django's commands for developers, run against the same services as `herdid`."""

import sys

from django.core.management import execute_from_command_line

from herdid.services.installation import Installation

if __name__ == "__main__":
    with Installation():
        execute_from_command_line(sys.argv)
