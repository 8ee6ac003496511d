"""How many CPU cores this process may use."""

import os


def count_available_cores() -> int:
    """Return $OMP_NUM_THREADS, which schedulers such as Ray set, or else the process's cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return (limit.isdigit() and int(limit)) or os.process_cpu_count() or 1
