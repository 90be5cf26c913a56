import pyarrow as pa
from gramfit_spark import _arguments, _header
from pyspark.sql.types import DoubleType, StructType, YearMonthIntervalType


def test_a_default_is_turned_off_by_false():
    flags = {"standardize": False, "baseline": True, "nonlinear": False, "lower": 0}
    assert list(_arguments(flags)) == ["--no-standardize", "--lower=0"]


def test_a_column_that_arrow_cannot_hold_is_no_obstacle():
    schema = StructType().add("y", DoubleType()).add("term", YearMonthIntervalType())
    assert pa.ipc.open_stream(_header(schema)).schema.types == [pa.float64(), pa.binary()]
