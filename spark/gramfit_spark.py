"""Fits gramfit's models to a Spark DataFrame.

This module only carries bytes. The command gramfit plans the jobs, reduces each partition's Arrow
batches to a state, and merges the states. The driver and the executors need Node 20 or later, and
pyarrow.
"""

from __future__ import annotations

import json
import pickle
import subprocess
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, cast
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark import SparkContext, SparkFiles, StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructType

__all__ = ["GramfitError", "fit"]

PACKAGE = Path(__file__).resolve().parent.parent
ARCHIVE = "gramfit.zip"
PROGRAM = "dist/esm/cli.js"
PARTS = "gramfit.parts"

# The command has some work for each batch, however few its rows.
BATCH_BYTES = 2**24


class GramfitError(Exception):
    """The command refused the formula, an option or the data."""


# A refusal travels in place of a state, since Spark would retry a task that raised it.
State = bytes | GramfitError


def fit(
    frame: DataFrame, formula: str, *, node: str = "node", fan_in: int = 16, **flags: Any
) -> dict[str, Any]:
    """Returns the model's JSON, as `gramfit --save` writes it.

    Each of `flags` is one of the command's, as in `family="binomial"` or `start={"k": 1}`.
    `node` is that program on every machine, and `fan_in` how many states are merged at a time.
    """
    if fan_in < 2:
        raise ValueError(f"fan_in must be at least 2, got {fan_in}")
    header = _header(frame.schema)
    _ship(frame.sparkSession.sparkContext)

    def gramfit(*arguments: str) -> list[str]:
        return [node, str(PACKAGE / PROGRAM), *arguments]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()), "fit")
        plan = gramfit("plan", "--typed", *_arguments(flags), "--", str(folder), "-", formula)
        columns = json.loads(_checked(_run(plan, [header])))
        # mapInArrow would take a dot in a name for a field of a struct.
        rows = frame.select(*map(_quoted, columns)).toDF(*map(str, range(len(columns))))
        cached = frame.storageLevel != StorageLevel.NONE
        while True:
            job = _Job(node, (folder / "job").read_bytes(), columns)
            model = _checked(_run_on(gramfit("merge", str(folder)), job.states(rows, fan_in)))
            if model:
                return dict(json.loads(model))
            if not cached:
                # Most fits need one job. The others need the same rows in the same order each time,
                # which only a cache ensures, so they begin again on one.
                stack.callback(rows.persist().unpersist)
                cached = True
                rmtree(folder)
                _checked(_run(plan, [header]))


def _header(schema: StructType) -> pa.Buffer:
    """A type that Arrow lacks passes for bytes, which are refused only if the model reads them."""
    types = [pa.binary()] * len(schema)
    for k, field in enumerate(schema):
        with suppress(TypeError):
            types[k] = to_arrow_type(field.dataType)
    return _stream(pa.schema(zip(schema.names, types, strict=True)).empty_table())


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _arguments(flags: dict[str, Any]) -> Iterator[str]:
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if name in ("baseline", "standardize"):
            yield from _arguments({f"no_{name}": value is not None and not value})
        elif value is True:
            yield flag
        elif isinstance(value, dict):
            yield from (f"{flag}={key}={own}" for key, own in value.items())
        elif isinstance(value, list | tuple):
            yield from (f"{flag}={own}" for own in value)
        elif value is not None and value is not False:
            yield f"{flag}={value}"


def _stream(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _compact(column: pa.ChunkedArray) -> pa.Array:
    """One array. With a dictionary, each level is decoded once and not for every row."""
    whole = column.combine_chunks()
    is_text = pa.types.is_string(whole.type) or pa.types.is_large_string(whole.type)
    return whole.dictionary_encode() if is_text else whole


def _streams(batches: Iterator[pa.RecordBatch], names: list[str]) -> Iterator[pa.Buffer]:
    """Spark's batches joined into larger ones, each a stream of its own."""
    for first in batches:
        more = islice(batches, BATCH_BYTES // max(first.nbytes, 2**16))
        columns = pa.Table.from_batches([first, *more]).columns
        yield _stream(pa.table(list(map(_compact, columns)), names=names))


# Executors fetch the archive later, so its folder lives as long as the context.
_shipped: WeakKeyDictionary[SparkContext, TemporaryDirectory[str]] = WeakKeyDictionary()


def _ship(context: SparkContext) -> None:
    """Sends the executors this module and the command, so that they need no copy of gramfit."""
    if context in _shipped:
        return
    folder = TemporaryDirectory()
    path = Path(folder.name, ARCHIVE)
    with zipfile.ZipFile(path, "w") as archive:
        for file in [PACKAGE / "package.json", *(PACKAGE / PROGRAM).parent.rglob("*.js")]:
            archive.write(file, file.relative_to(PACKAGE))
    context.addArchive(str(path))
    context.addPyFile(__file__)
    _shipped[context] = folder


@dataclass(frozen=True)
class _Job:
    """One reading of the rows, as the executors see it."""

    node: str
    job: bytes
    columns: list[str]

    def states(self, rows: DataFrame, fan_in: int) -> list[State]:
        """Reduces each partition, and merges neighbours by a tree until few are left."""
        reduced = rows.mapInArrow(self.reduce, "part int, state binary").rdd
        count = reduced.getNumPartitions()
        if count == 0:
            raise GramfitError("a fit needs at least 1 row, but the DataFrame has none")
        # Spark settles this only once it has the function, so that cannot be told in its closure.
        reduced.context.setLocalProperty(PARTS, str(count))
        states = reduced.map(lambda row: (row.part, pickle.loads(row.state)))
        while count > fan_in:
            count = -(-count // fan_in)
            neighbours = states.map(lambda pair: (pair[0] // fan_in, pair[1]))
            states = neighbours.groupByKey(count, int).mapValues(self.combine)
        return [state for _, state in states.collect()]

    def reduce(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = cast(TaskContext, TaskContext.get())
        part = f"--part={task.partitionId() + 1}/{task.getLocalProperty(PARTS)}"
        with TemporaryDirectory() as scratch:
            command = [*self.command("reduce", scratch), "-", part]
            state = _run(command, _streams(iter(batches), self.columns))
        place = pa.array([task.partitionId()], pa.int32())
        yield pa.record_batch({"part": place, "state": [pickle.dumps(state)]})

    def combine(self, states: Iterable[State]) -> State:
        with TemporaryDirectory() as scratch:
            return _run_on(self.command("combine", scratch), states)

    def command(self, verb: str, scratch: str) -> list[str]:
        job = Path(scratch, "job")
        job.write_bytes(self.job)
        return [self.node, str(Path(SparkFiles.get(ARCHIVE), PROGRAM)), verb, str(job)]


def _run_on(command: list[str], states: Iterable[State]) -> State:
    """Runs a command with a file for each state, unless one is a refusal."""
    with TemporaryDirectory() as scratch:
        files = []
        for k, state in enumerate(states):
            if isinstance(state, GramfitError):
                return state
            files.append(Path(scratch, f"{k}.state"))
            files[-1].write_bytes(state)
        return _run([*command, *map(str, files)])


def _run(command: list[str], chunks: Iterable[pa.Buffer] = ()) -> State:
    """What a command prints. If it crashes or is killed this raises, and Spark retries the task."""
    with TemporaryFile() as output, TemporaryFile() as errors:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=errors)
        try:
            # Some jobs need only the first rows, or none.
            with suppress(BrokenPipeError), cast(IO[bytes], process.stdin) as pipe:
                pipe.writelines(chunks)
        except BaseException:
            # It would take the rows so far for the whole part.
            process.kill()
            raise
        finally:
            status = process.wait()
        output.seek(0)
        errors.seek(0)
        if status == 0:
            return output.read()
        message = errors.read().decode(errors="replace").strip()
        if message.startswith(("gramfit: ", "error: ")):
            return GramfitError(message.partition(": ")[2])
        raise RuntimeError(f"gramfit ended with status {status}: {message}")


def _checked(state: State) -> bytes:
    if isinstance(state, GramfitError):
        raise state
    return state
