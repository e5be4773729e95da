"""Run fitbench's checks and benchmarks on this machine's GPU, and pack the results. No network."""

import argparse
import sys
from pathlib import Path
from time import monotonic

from benchmarks.hardware import archive, requirements, runner
from benchmarks.hardware.steps import STAGE_LIMIT_S, stages


def main():
    parser = argparse.ArgumentParser(".ci/gpu", description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="one that exists is carried on")
    parser.add_argument("--stage", type=int, choices=(1, 2), default=1)
    parser.add_argument("--only", metavar="STEP,...", help="these steps, of either stage")
    parser.add_argument(
        "--emulated", action="store_true", help="a tiny run with no GPU, to test this command"
    )
    options = parser.parse_args()
    if not requirements.report_missing():
        return 2
    folder = options.folder.resolve()
    by_stage = stages(folder / "runs", options.emulated)
    steps = by_stage[options.stage - 1]
    if options.only:
        named = {step.name: step for stage in by_stage for step in stage}
        if unknown := set(options.only.split(",")) - named.keys():
            parser.error(f"no step {', '.join(sorted(unknown))}; there are {', '.join(named)}")
        steps = [named[name] for name in options.only.split(",")]
    if not options.emulated and (reason := runner.missing_gpu()):
        print(f"error: no usable GPU: {reason}", file=sys.stderr)
        return 3
    results = runner.load_results(folder)
    deadline = monotonic() + STAGE_LIMIT_S * (10 if options.emulated else 1)
    for step in steps:
        if step.name in results and results[step.name].status == "ok":
            print(f"{step.name}: passed earlier", flush=True)
            continue
        results[step.name] = result = runner.run(step, folder, deadline - monotonic())
        print(f"{step.name}: {result.status} in {result.seconds:.0f} s {result.note}", flush=True)
        runner.save_results(folder, results)
        archive.pack(folder)
    runner.summarise(folder)
    print(f"Archive: {archive.pack(folder)}")
    return int(any(results[step.name].status not in ("ok", "skipped") for step in steps))


if __name__ == "__main__":
    sys.exit(main())
