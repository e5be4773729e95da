"""`python -m benchmarks.flaml_peer TRAIN NEW TARGET TASK SECONDS` prints FLAML's predictions."""

import json
import sys
from contextlib import redirect_stdout

import pandas as pd
from flaml import AutoML

train, new, target, task, seconds = sys.argv[1:]
x = pd.read_csv(train)
y, search = x.pop(target), AutoML()
metric = "r2" if task == "regression" else "macro_f1"
with redirect_stdout(sys.stderr):
    search.fit(x, y, task=task, metric=metric, time_budget=float(seconds), seed=0, verbose=0)
    predicted = search.predict(pd.read_csv(new))
print(json.dumps(pd.Series(predicted).tolist()))
