"""Times gramfit beside MLlib's LinearRegression on two executors, and counts the correct digits.

Both start from one cached DataFrame. The arguments are a seed and a number of rounds.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import LinearRegression

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "spark"), str(ROOT / "test/spark")]

import cluster  # noqa: E402
import gramfit_spark  # noqa: E402

Columns = dict[str, np.ndarray]


def plain(random: np.random.Generator, rows: int, width: int) -> Columns:
    x = {f"x{k}": random.normal(size=rows) for k in range(width)}
    return {**x, "y": 1 + sum(x.values()) + random.normal(size=rows)}


def timestamps(random: np.random.Generator, rows: int, degree: int) -> Columns:
    """A day of epoch seconds. Both sides are given the same rounded powers."""
    share = np.sort(random.uniform(size=rows))
    x = {f"t{k}": (1.7e9 + 86_400 * share) ** k for k in range(1, degree + 1)}
    return {**x, "y": 1 + share + share**2 + random.normal(size=rows) / 10}


CASES = [
    ("100,000 × 10", plain, 10**5, 10),
    ("10 million × 10", plain, 10**7, 10),
    ("1 million × 100", plain, 10**6, 100),
    ("10 million timestamps, a line", timestamps, 10**7, 1),
    ("10 million timestamps, a parabola", timestamps, 10**7, 2),
]


def truth(columns: Columns) -> np.ndarray:
    """The intercept and the slopes, by refinement on centred columns in 80-bit arithmetic."""
    *x, y = (own.astype(np.longdouble) for own in columns.values())
    means = np.array([own.mean() for own in x])
    x = [own - mean for own, mean in zip(x, means)]
    scales = np.array([own.std() for own in x])
    r = np.linalg.qr(np.column_stack([(own / s).astype(float) for own, s in zip(x, scales)]), "r")
    slopes = np.zeros(len(x), np.longdouble)
    for _ in range(6):
        residual = y - sum(b * own for b, own in zip(slopes, x))
        level = residual.mean()
        residual -= level
        gradient = np.array([(own * residual).sum() for own in x]) / scales
        slopes += np.linalg.solve(r, np.linalg.solve(r.T, gradient.astype(float))) / scales
    return np.array([level - (slopes * means).sum(), *slopes])


def with_gramfit(frame) -> list[float]:
    return gramfit_spark.fit(frame, "y ~ .")["coefficients"]


def with_mllib(frame) -> list[float]:
    vectors = VectorAssembler(inputCols=frame.columns[:-1], outputCol="features").transform(frame)
    model = LinearRegression(labelCol="y").fit(vectors)
    return [model.intercept, *model.coefficients]


def main(seed: int = 1, rounds: int = 3) -> None:
    spark = cluster.start(memory=4096)
    print("| data | gramfit, s | MLlib, s | ratio | gramfit's digits | MLlib's digits |")
    print("| --- | --: | --: | --: | --: | --: |")
    for name, make, rows, size in CASES:
        columns = make(np.random.default_rng(seed), rows, size)
        exact = truth(columns)
        with TemporaryDirectory() as folder:
            pq.write_table(pa.table(columns), Path(folder, "data.parquet"), row_group_size=10**4)
            frame = spark.read.parquet(folder).cache()
            frame.count()
            seconds, digits = {with_gramfit: [], with_mllib: []}, {}
            # The first round warms the JVM, and is not counted.
            for _ in range(1 + rounds):
                for solver, own in seconds.items():
                    start = time.perf_counter()
                    found = np.array(solver(frame))
                    own.append(time.perf_counter() - start)
                    digits[solver] = -np.log10(max(np.abs(found / exact - 1).max(), 2.0**-53))
            frame.unpersist()
        ours, theirs = (median(own[1:]) for own in seconds.values())
        figures = [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}"]
        print("|", " | ".join([name, *figures, *(f"{own:.1f}" for own in digits.values())]), "|")
    spark.stop()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
