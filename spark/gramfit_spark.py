"""Fits gramfit's models to a Spark DataFrame.

This module only carries bytes. The command gramfit plans the jobs, reduces each partition's Arrow
batches to a state, and merges the states. The driver and the executors need Node 20 or later, and
pyarrow.
"""

from __future__ import annotations

import json
import subprocess
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, cast
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark import RDD, SparkContext, SparkFiles, StorageLevel
from pyspark.sql import DataFrame, Row
from pyspark.sql.pandas.types import to_arrow_schema

__all__ = ["GramfitError", "fit"]

PACKAGE = Path(__file__).resolve().parent.parent
ARCHIVE = "gramfit.zip"
PROGRAM = "dist/esm/cli.js"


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
    command = [node, str(PACKAGE / PROGRAM)]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "fit")
        header = _stream(to_arrow_schema(frame.schema))
        plan = [*command, "plan", "--typed", *_arguments(flags), "--", str(folder), "-", formula]
        columns = json.loads(_checked(_run(plan, [header])))

        _ship(frame.sparkSession.sparkContext)
        batches = _batches(frame, columns).persist(StorageLevel.MEMORY_AND_DISK)
        try:
            while (folder / "job").exists():
                states = _Round(node, (folder / "job").read_bytes()).states(batches, fan_in)
                model = _checked(_run_on([*command, "merge", str(folder)], states))
        finally:
            batches.unpersist()
    return dict(json.loads(model))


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


def _stream(schema: pa.Schema, *batches: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return bytes(sink.getvalue())


def _compact(column: pa.Array) -> pa.Array:
    """With a dictionary, each level is decoded once and not for every row."""
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return column.dictionary_encode() if is_text else column


def _batches(frame: DataFrame, columns: list[str]) -> RDD[Row]:
    """Each batch is a whole Arrow stream. The command reads such streams one after another."""

    def encode(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            own = pa.record_batch(list(map(_compact, batch.columns)), names=columns)
            yield pa.record_batch({"ipc": [_stream(own.schema, own)]})

    quoted = ["`" + name.replace("`", "``") + "`" for name in columns]
    # mapInArrow would take a dot in a name for a field of a struct.
    numbered = frame.select(*quoted).toDF(*map(str, range(len(columns))))
    return numbered.mapInArrow(encode, "ipc binary").rdd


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
class _Round:
    """One job, as the executors see it."""

    node: str
    job: bytes

    def states(self, batches: RDD[Row], fan_in: int) -> list[State]:
        """Reduces each partition, and merges neighbours by a tree until few are left."""
        count = parts = batches.getNumPartitions()
        if parts == 0:
            return self.states(batches.context.parallelize([], 1), fan_in)
        states = batches.mapPartitionsWithIndex(
            lambda k, rows: [(k, self.reduce(f"{k + 1}/{parts}", (own.ipc for own in rows)))]
        )
        while count > fan_in:
            count = -(-count // fan_in)
            neighbours = states.map(lambda pair: (pair[0] // fan_in, pair[1]))
            states = neighbours.groupByKey(count, int).mapValues(self.combine)
        return [state for _, state in states.collect()]

    def reduce(self, part: str, streams: Iterable[bytes]) -> State:
        with TemporaryDirectory() as scratch:
            return _run([*self.command("reduce", scratch), "-", f"--part={part}"], streams)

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


def _run(command: list[str], chunks: Iterable[bytes] = ()) -> State:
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
