"""`python -m tests.emulation ...` is `python -m bench ...` with the emulator as its GPU."""

from backends import registry
from bench.cli import main
from bench.parity import verify
from tests.emulation.engine import SOURCE

registry.SOURCES["cupy"] = SOURCE
registry.GPU_ENGINES.update(auto=("cupy",), gpu=("cupy",))
verify.TIMEOUT_S *= 10  # the emulator compiles each kernel twice, and runs it slowly
main()
