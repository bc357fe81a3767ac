"""The share of the processors that a container or a batch system allows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def cpu_quota() -> int | None:
    """In whole cores, rounded up. The tightest of this process's group and those above it holds."""
    return min((math.ceil(quota) for quota in _quotas() if quota > 0), default=None)


def _quotas() -> Iterator[float]:
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 2 names no controller. A container has its own group mounted as the root.
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(name.lstrip("/"))
        for each in group, *group.parents:
            folder = MOUNT / ("cpu" if controllers else "") / each
            with suppress(OSError, ValueError):  # No such file, or "max".
                quota, period = (int(word) for file in files for word in (folder / file).read_text().split())
                yield quota / period
