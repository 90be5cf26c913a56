"""A native peer in Python. bench/native.ts has the protocol."""

import sys
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import scipy
from numpy.linalg import cholesky, eigh, inv, lstsq, qr, solve


def gcv_ridge(X, y):
    d, V = eigh(X.T @ X)
    z, total = V.T @ (X.T @ y), y @ y

    def score(log_penalty):
        kept = d / (d + np.exp(log_penalty))
        return (total - z**2 / d @ (kept * (2 - kept))) / (len(y) - kept.sum()) ** 2

    return V @ (z / (d + np.exp(scipy.optimize.minimize_scalar(score, bounds=(-10, 15)).x)))


def fold_errors(X, y, folds):
    parts = [(X[k::folds], y[k::folds]) for k in range(folds)]
    G, r = np.array([A.T @ A for A, _ in parts]), np.array([b @ A for A, b in parts])
    fits = solve(G.sum(0) - G, (r.sum(0) - r)[..., None])[..., 0]
    return [np.mean((b - A @ c) ** 2) for (A, b), c in zip(parts, fits)]


def degree_scores(x, y, degree):
    R = qr(np.c_[np.polynomial.legendre.legvander(x, degree), y], "r")
    return len(y) * np.cumsum(R[:0:-1, -1] ** 2)[::-1] / (len(y) - 1 - np.arange(degree + 1)) ** 2


def rolling(X, y, window):
    sums = np.cumsum(X[:, :, None] * np.c_[X, y][:, None, :], 0)
    sums[window:] -= sums[:-window]
    return solve(sums[window - 1 :, :, :-1], sums[window - 1 :, :, -1:])


def curve_fits(f, x, y, start):
    return [scipy.optimize.curve_fit(f, x, row, start)[0] for row in y]


def estimates(f, y, starts, **options):
    """For each start, the parameters and their standard errors, or NaN if curve_fit gives up."""
    rows = np.full((len(starts), 2 * starts.shape[1]), np.nan)
    for row, start in zip(rows, starts):
        with warnings.catch_warnings(action="ignore"):
            try:
                found, covariance = scipy.optimize.curve_fit(f, None, y, start, **options)
                row[:] = np.r_[found, np.sqrt(np.diag(covariance))]
            except RuntimeError:
                pass
    return rows


def serve():
    for file in Path("arrays").iterdir():
        name, *shape = file.name.split("-")
        globals()[name] = np.fromfile(file).reshape([int(size) for size in shape])
    *setup, timed = Path("code").read_text().split("\n")
    exec("\n".join(setup), globals())
    work = eval(f"lambda: {timed}", globals())
    for seconds in map(float, sys.stdin):
        calls, start = 0, perf_counter()
        while True:
            answer, calls = work(), calls + 1
            if (elapsed := perf_counter() - start) >= seconds:
                break
        np.asarray(answer, float).tofile("answer")
        print(elapsed / calls, flush=True)


serve()
