"""One small archive of all that has been measured so far."""

import tarfile
from io import BytesIO

NAME = "gpu-results.tar.gz"
MAX_LOG_BYTES = 200_000
RENDERED = {".md", ".png", ".csv"}


def pack(folder):
    """reference/ is laid out as reports/reference/ is. Predictions are left out for their size."""
    unfinished, runs = folder / f"{NAME}.part", folder / "runs"
    with tarfile.open(unfinished, "w:gz", compresslevel=3) as archive:
        for path in sorted(runs.rglob("*")):
            if path.suffix in RENDERED or path.name == "records.jsonl":
                part = "reference" if path.suffix in RENDERED else "records"
                _add(archive, f"{part}/{path.relative_to(runs)}", path.read_bytes())
        for path in sorted(folder.glob("logs/*.log")):
            _add(archive, f"logs/{path.name}", path.read_bytes()[-MAX_LOG_BYTES:])
        for path in (*folder.glob("steps.json"), *folder.glob("summary.md")):
            _add(archive, path.name, path.read_bytes())
    return unfinished.replace(folder / NAME)


def _add(archive, name, content):
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    archive.addfile(entry, BytesIO(content))
