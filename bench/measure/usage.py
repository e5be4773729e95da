"""What the scheduler gave a timed call, which tells a crowded machine from a slower model."""

from time import process_time_ns, thread_time_ns

from bench.records.schema import Usage


def usage_so_far() -> Usage:
    """This thread's running totals. Only Linux reports waiting; elsewhere that stays 0."""
    try:
        with open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
            waited_ns = int(file.read().split()[1])
    except OSError:
        waited_ns = 0
    return Usage(process_time_ns() // 1000, thread_time_ns() // 1000, waited_ns // 1000)
