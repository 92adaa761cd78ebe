import importlib.util
import os
import shutil

import duckdb
import polars as pl
import pytest

from tests.support.lazy_tables import set_limits  # noqa: F401


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        if os.environ.get("CI"):
            pytest.fail("CI must install Java and the spark extra.")
        pytest.skip('Spark tests need Java and pip install ".[spark]".')
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=["duckdb", "polars"])
def make_lazy(request):
    """Return a function from an Arrow table to a lazy table of each quick engine."""
    if request.param == "duckdb":
        return duckdb.connect().from_arrow
    return lambda table: pl.from_arrow(table).lazy()
