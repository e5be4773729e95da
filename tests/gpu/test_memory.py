from unittest.mock import Mock

import pytest

from backends.cupy_engine.memory import chunk_size


def test_only_a_large_need_asks_the_driver(emulator, monkeypatch):
    chunk_size(1, 1, "the first need")
    runtime = emulator.cp.cuda.runtime
    monkeypatch.setattr(runtime, "memGetInfo", Mock(wraps=runtime.memGetInfo))
    assert chunk_size(1000, 1 << 10, "a row") == 1000
    assert runtime.memGetInfo.call_count == 0
    assert chunk_size(1000, 1 << 30, "a row") == 4
    assert runtime.memGetInfo.call_count == 1


def test_memory_taken_since_the_first_need_is_counted(emulator):
    assert chunk_size(100, 1 << 10, "a row") == 100
    emulator.counters.free_bytes = 20 << 10
    assert chunk_size(100, 1 << 10, "a row") == 10
    with pytest.raises(MemoryError, match="a table needs 1 MiB"):
        chunk_size(1, 1 << 20, "a table")
