"""`python -m tests.emulation ...` is `python -m bench ...` with the emulator as its GPU."""

from backends.engines import ENGINES
from bench.cli import main
from bench.parity import verify
from tests.emulation.engine import SOURCE

ENGINES["cupy"] = SOURCE
del ENGINES["cuml"]
verify.TIMEOUT_S *= 10  # the emulator compiles each kernel twice, and runs it slowly
main()
