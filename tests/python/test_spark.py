"""kwscan.spark on a cluster of two executor processes, against this process's own results."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import kwscan

pyspark = pytest.importorskip("pyspark")
from pyspark.sql import SparkSession  # noqa: E402

import kwscan.spark  # noqa: E402


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    # The cluster's workers write under SPARK_HOME, so they get one of their own.
    home = tmp_path_factory.mktemp("spark")
    for part in "bin", "jars", "python":
        (home / part).symlink_to(Path(pyspark.__file__).parent / part)
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.executor.memory": "512m",
        "spark.executorEnv.PYTHONPATH": str(Path(kwscan.__file__).parent.parent),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "30",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # starts faster
        session = SparkSession.builder.master("local-cluster[2,1,512]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="module")
def job(spark, sample):
    keywords, rows, _ = sample
    dictionary = kwscan.Dictionary(keywords, ["one", "two", "two", "one", "three"], ignore_case=True)
    frame = spark.createDataFrame(list(enumerate(rows)), "id long, `the.text` string")
    return frame, dictionary, rows


def test_events_come_from_two_executors(job):
    frame, dictionary, rows = job

    def note_executor(batches):
        import pyarrow as pa

        for batch in batches:
            yield batch.append_column("executor", pa.array([os.getppid()] * len(batch), pa.int64()))

    events = kwscan.spark.find(frame, dictionary, "the.text", keys=["id", "the.text"])
    assert events.columns == ["id", "the.text", "keyword_id", "start", "end", "keyword", "label"]
    events = events.withColumnRenamed("the.text", "text")
    schema = pyspark.sql.types.StructType([*events.schema.fields]).add("executor", "long")
    found = events.mapInArrow(note_executor, schema).collect()
    assert len({line.executor for line in found}) == 2
    assert [tuple(line)[:-1] for line in found] == [
        (row, rows[row], keyword_id, start, end, dictionary.keywords[keyword_id], dictionary.labels[keyword_id])
        for row, keyword_id, start, end in map(dict.values, dictionary.find(rows))
    ]


def test_a_filter_and_its_inverse_part_the_rows(job):
    frame, dictionary, rows = job
    mask = list(dictionary.contains(rows, where="one and not two"))
    for invert in False, True:
        kept = kwscan.spark.filter(frame, dictionary, "the.text", where="one and not two", invert=invert)
        assert [line.id for line in kept.collect()] == [row for row, hit in enumerate(mask) if bool(hit) != invert]


def test_redaction(job):
    frame, dictionary, rows = job
    redacted = kwscan.spark.redact(frame, dictionary, "the.text", "[{label}]")
    assert [tuple(line) for line in redacted.collect()] == list(enumerate(dictionary.redact(rows, "[{label}]")))


def test_mistakes_are_reported_before_any_task_runs(job):
    frame, dictionary, _ = job
    with pytest.raises(ValueError, match="body"):
        kwscan.spark.find(frame, dictionary, "body")
    with pytest.raises(TypeError, match="bigint"):
        kwscan.spark.redact(frame, dictionary, "id")
    with pytest.raises(ValueError, match="four"):
        kwscan.spark.filter(frame, dictionary, "the.text", where="four")


def test_a_task_uses_only_the_gpu_that_it_is_assigned():
    def options(resources):
        return kwscan.spark._task_options(SimpleNamespace(resources=lambda: resources, cpus=lambda: 3))

    assert options({}) == {"device": "cpu", "threads": 3}
    assert options({"gpu": SimpleNamespace(addresses=["2"])}) == {"device": "cuda:2", "threads": 3}
