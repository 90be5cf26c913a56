import json
import subprocess

import cluster
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gramfit_spark import PACKAGE, PROGRAM, GramfitError, fit
from pyspark import TaskContext
from pyspark.sql.pandas.types import from_arrow_schema

ROWS = 30_000


@pytest.fixture(scope="session")
def spark():
    session = cluster.start()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def file(tmp_path_factory):
    """Sorted, so that no partition is like another, and one level occurs only in the last."""
    random = np.random.default_rng(19)
    x, z = np.sort(random.uniform(0, 4, ROWS)), random.normal(size=ROWS)
    g = np.where(x > 3.8, "a", random.choice(["b", "c", "NA"], ROWS))
    y = np.sin(x) + z / 2 + (g == "c") + random.normal(size=ROWS)
    table = {
        "x": x,
        "z, m.s": pa.array(z, mask=np.arange(ROWS) % 50 == 0),
        "g": g,
        "zip": np.where(x < 2, random.choice(["10001", "10002"], ROWS), "K1A"),
        "when": pa.array((1_700_000_000 + np.arange(ROWS)) * 10**6, pa.timestamp("us", "UTC")),
        "y": y,
        "won": y > 0.5,
        "decay": 3 * np.exp(-0.8 * x) + 1 + 0.1 * random.normal(size=ROWS),
    }
    path = tmp_path_factory.mktemp("data") / "data.parquet"
    pq.write_table(pa.table(table), path)
    return path


@pytest.fixture(scope="session")
def frame(spark, file):
    """Three partitions with the rows in order, and an empty one before and among them."""
    table = pq.read_table(file)
    ends = [0, 0, 9_000, 9_000, 21_000, ROWS]

    def rows(_):
        k = TaskContext.get().partitionId()
        yield from table.slice(ends[k], ends[k + 1] - ends[k]).to_batches(5_000)

    return spark.range(5, numPartitions=5).mapInArrow(rows, from_arrow_schema(table.schema))


def on_one_machine(file, formula, *flags):
    model = file.with_suffix(".json")
    command = ["node", PACKAGE / PROGRAM, file, formula, "--save", model, "--na-level=keep", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return json.loads(model.read_bytes())


def assert_same_model(actual, expected):
    assert actual.keys() == expected.keys()
    for key in ["format", "version", "terms", "dates", "aliased", "criterion", "domain"]:
        assert actual.get(key) == expected.get(key), key
    assert actual["model"]["levels"] == expected["model"]["levels"]
    for key in ["observations", "omitted"]:
        assert actual["census"][key] == expected["census"][key]
    for key in ["coefficients", "standardErrors"]:
        np.testing.assert_allclose(actual[key], expected[key], rtol=1e-8)


@pytest.mark.parametrize(
    ("formula", "options", "flags"),
    [
        ("y ~ x * g + `z, m.s` + zip", {"fan_in": 2}, ["--factor=zip"]),
        ("y ~ bs(x, df = 8) + scale(`z, m.s`)", {}, []),
        ("y ~ when + I(when^2)", {}, []),
        ("won ~ x + g", {"family": "binomial"}, ["--family=binomial"]),
        ("decay ~ a * exp(-k * x) + c", {"start": {"k": 1}}, ["--start=k=1"]),
    ],
)
def test_gives_the_model_of_one_machine(frame, file, formula, options, flags):
    assert_same_model(fit(frame, formula, **options), on_one_machine(file, formula, *flags))


def test_a_retried_task_counts_once(frame, file, tmp_path):
    """One task fails halfway through its rows. Another is killed after it has printed its state."""

    def unreliable(batches):
        task = TaskContext.get()
        for batch in batches:
            yield batch
            if task.partitionId() == 3 and task.attemptNumber() == 0:
                (tmp_path / "failed").touch()
                raise OSError("a disk has failed")

    node = tmp_path / "node"
    node.write_text(
        f"""#!/bin/sh
node "$@" || exit
case "$*" in *--part=2/5)
  ! mkdir "{tmp_path}/killed" 2>/dev/null || kill -9 $$
esac
"""
    )
    node.chmod(0o755)
    rows = frame.select("x", "y")
    model = fit(rows.mapInArrow(unreliable, rows.schema), "y ~ x", node=str(node))
    assert (tmp_path / "failed").exists() and (tmp_path / "killed").exists()
    assert model["census"]["observations"] == ROWS
    assert_same_model(model, on_one_machine(file, "y ~ x"))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ xx", {}, 'no column.*"xx"'),
        ("y ~ x", {"famly": "binomial"}, "unknown option '--famly"),
        ("y ~ log(x - 1)", {}, r"part 2: .*log\(x - 1\)"),
        ("y ~ x | g", {}, "absorb"),
    ],
)
def test_a_refusal_names_its_cause(frame, formula, options, message):
    with pytest.raises(GramfitError, match=message):
        fit(frame, formula, **options)


def test_refuses_a_frame_without_rows(frame):
    with pytest.raises(GramfitError, match="at least 1 row"):
        fit(frame.limit(0), "y ~ x")
