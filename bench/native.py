"""Times native NumPy for bench/native.js. Arguments: a file of F and then y, their rows and columns, a solver."""

import json
import sys
import time

import numpy as np

rows, cols = map(int, sys.argv[2:4])
numbers = np.fromfile(sys.argv[1])
F, y = numbers[: rows * cols].reshape(rows, cols), numbers[rows * cols :]
SOLVERS = {
    "lstsq": lambda: np.linalg.lstsq(F, y, rcond=None)[0],
    "normal": lambda: np.linalg.solve(F.T @ F, F.T @ y),
}
solve = SOLVERS[sys.argv[4]]
coefficients = solve()
seconds = []
while sum(seconds) < 0.6:
    start = time.perf_counter()
    solve()
    seconds.append(time.perf_counter() - start)
print(json.dumps({"coefficients": coefficients.tolist(), "seconds": seconds}))
