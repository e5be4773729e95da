from threading import local
from unittest.mock import Mock

import numpy as np
import pytest

from backends import transfer

TABLE = np.random.default_rng(0).normal(size=(301, 7)) * 100


@pytest.fixture
def upload(device, monkeypatch):
    """With chunks so small that each thread sends several."""
    monkeypatch.setattr(transfer, "cp", device.cp)
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 256)
    monkeypatch.setattr(transfer, "_thread", local())
    return transfer.upload


@pytest.mark.parametrize(
    ("array", "chunks"),
    [
        (TABLE, 66),
        (TABLE.astype(np.float32, order="F"), 33),
        (TABLE.ravel().astype(np.int32), 33),
        (TABLE > 0, 9),
        (TABLE[:, ::2], 0),
        (TABLE[:2], 0),
        (TABLE[:0], 0),
    ],
)
def test_an_array_arrives_as_it_was(upload, monkeypatch, array, chunks):
    buffers = Mock(wraps=transfer._pinned_buffer)
    monkeypatch.setattr(transfer, "_pinned_buffer", buffers)
    arrived = upload(array)
    np.testing.assert_array_equal(arrived.get(), array, strict=True)
    assert len(buffers.call_args_list) == chunks
    if array.flags.forc:
        assert arrived.flags.c_contiguous == array.flags.c_contiguous


def test_a_failed_chunk_is_an_error(upload, monkeypatch):
    monkeypatch.setattr(transfer, "_pinned_buffer", Mock(side_effect=MemoryError("no pinning")))
    with pytest.raises(MemoryError, match="no pinning"):
        upload(TABLE)
