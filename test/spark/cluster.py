"""Two real executors on this machine, which listen on loopback only."""

import os
import sys

from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"


def start(memory: int = 1024) -> SparkSession:
    os.environ.update(
        SPARK_LOCAL_IP=LOOPBACK, SPARK_LOCAL_HOSTNAME=LOOPBACK, PYSPARK_PYTHON=sys.executable
    )
    session = (
        SparkSession.builder.master(f"local-cluster[2,1,{memory}]")
        .config("spark.driver.host", LOOPBACK)
        .config("spark.driver.bindAddress", LOOPBACK)
        .config("spark.executor.memory", f"{memory}m")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.session.timeZone", "UTC")
        .getOrCreate()
    )
    session.sparkContext.setLogLevel("OFF")
    return session
