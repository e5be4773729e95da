"""Migrations of earlier formats' records, as plain data, in memory. The files do not change."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import msgspec

Plain: TypeAlias = dict[str, Any]

# Version 1 named an array by a hash of these fields, with these defaults.
_FOLD_V1 = {"phase": "search", "holdout": None, "stage": 0, "seed": 0, "index": 0, "train_share": 1}


def _from_version_1(record: Plain, start: Plain) -> None:
    if "problem" in record:
        record["dataset"] = record.pop("problem")
    match record["record"]:
        case "start":
            made = [record["started"], record["suite"], record["machine"]]
            record["run_id"] = start.get("run_id") or _hash(made)
        case "end":
            record["reason"] = "interrupted" if record.pop("interrupted", False) else "finished"
        case "table":
            record["record"] = "dataset"
        case "case":
            if record["status"] == "ok" and record["fold"].get("phase") not in ("curve", "detail"):
                record["arrays"] = _arrays_v1(record)
            if record["fold"].get("phase") == "detail":
                record["fold"]["phase"] = "diagnostics"
            if _asked_for_gpu_v1(record, start["suite"]):
                record["config"]["engine"] = "gpu"


def _arrays_v1(case: Plain) -> dict[str, str]:
    dataset, config, fold = case["dataset"], case["config"], _FOLD_V1 | case["fold"]
    fold["train_share"] = float(fold["train_share"])
    where = [dataset["experiment"], dataset["target"], *fold.values()]
    params = json.dumps(config["params"], sort_keys=True)
    what = [config["model"], params, config["pca"], config["scale"], config["rows"]]
    return {"predicted": _hash([*where, what]), "truth": _hash([*where, config["rows"]])}


def _asked_for_gpu_v1(case: Plain, suite: Plain) -> bool:
    """Whether the suite set `gpu` for this model. Its first entry decided for all."""
    named = (e for e in suite["experiments"] if e["name"] == case["dataset"]["experiment"])
    entries = (m for e in named for m in e["models"] if m["name"] == case["config"]["model"])
    return next((entry["gpu"] for entry in entries), False)


def _hash(parts: list[Any]) -> str:
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=12).hexdigest()


# By version: turns a record, in place, into one of the next version, given the last start.
MIGRATIONS: Mapping[int, Callable[[Plain, Plain], None]] = {1: _from_version_1}
