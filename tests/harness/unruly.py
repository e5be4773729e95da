"""Estimators that misbehave. Tests copy this file into a working folder, as a user's own."""

import ctypes
import multiprocessing
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier

_pools = []


class Unruly:
    """A tree that first does `deed`, on all but a warm-up's few rows."""

    def __init__(self, deed="nothing", depth=3, pause=0.0):
        self.deed, self.depth, self.pause = deed, depth, pause

    def fit(self, x, y):
        self.tree = DecisionTreeClassifier(max_depth=self.depth, random_state=0).fit(x, y)
        if len(y) > 100:
            time.sleep(self.pause)
            DEEDS[self.deed](x)
        return self

    def predict(self, x):
        return self.tree.predict(x)


class Lenient(Unruly):
    def __init__(self, **anything):
        super().__init__()


def hold_the_interpreter(_):
    Path("worker.pid").write_text(str(os.getpid()))
    re.match("(a*)*b", "a" * 100)


def start_children():
    """A forked pool, a child in a session of its own and an orphan, whose ids it writes down."""
    _pools.append(multiprocessing.get_context("fork").Pool(1))
    _pools[-1].apply_async(time.sleep, [300])
    apart = subprocess.Popen(["sleep", "300"], start_new_session=True)
    orphan = subprocess.check_output("sleep 300 >/dev/null & echo $!", shell=True)
    pids = [child.pid for child in multiprocessing.active_children()]
    Path("children.pid").write_text(f"{pids[0]} {int(orphan)} {apart.pid}")
    return apart


def die_with_a_pool_open(_):
    start_children().kill()  # nothing would lead to that one, once its parent is gone
    os._exit(9)


def fail_in_bad_text(_):
    raise RuntimeError("caf\udce9 \ud800")


def fail_until_mended(_):
    if not Path("mended").exists():
        raise RuntimeError("not mended yet")


DEEDS = {
    "nothing": lambda _: None,
    "segfault": lambda _: ctypes.string_at(0),
    "killed": lambda _: os.kill(os.getpid(), signal.SIGKILL),
    "exit": lambda _: os._exit(7),
    "hang": hold_the_interpreter,
    "print": lambda _: os.write(1, b"noise\n" * 50_000),
    "scribble": lambda x: x.fill(0),
    "hog": lambda _: np.ones(40_000_000),
    "breed": lambda x: (start_children(), hold_the_interpreter(x)),
    "abandon": die_with_a_pool_open,
    "garble": fail_in_bad_text,
    "flaky": fail_until_mended,
}


def not_a_class():
    Path("called").touch()
