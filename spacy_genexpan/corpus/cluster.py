"""The same batches on Ray Data: one reader beside the input, and one actor a GPU or CPU."""

import os
import pickle
from collections.abc import Generator, Iterator
from typing import Any

import spacy

from .progress import Chunk
from .worker import Job, Worker

try:
    import pyarrow
    import ray
    import ray.data
except ImportError as error:
    raise ValueError('Ray is not installed. Run: pip install "spacy-genexpan[ray]"') from error


def ray_chunks(
    job: Job, start: int, address: str, workers: int | None
) -> Generator[Chunk, None, None]:
    """Yield the chunks in input order. Only this machine needs the input and the output."""
    connected = ray.is_initialized()
    if not connected:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        ray.init(address, include_dashboard=False)
    try:
        for table in _dataset(job, start, workers).iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            for result in _unwrap(table):
                if isinstance(result, Exception):
                    raise result
                yield result
    finally:
        if not connected:
            ray.shutdown()


def _dataset(job: Job, start: int, workers: int | None) -> Any:
    resources = ray.cluster_resources()
    device = "GPU" if resources.get("GPU") else "CPU"
    available = int(resources.get(device, 0))
    if (workers or 1) > available:
        raise ValueError(f"The cluster has {available} {device}s, and each worker needs one.")
    dataset = ray.data.from_items([0])  # unlike `range`, needs no CPU beside the workers
    context = dataset.context
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # a row is a whole batch: pass each on as it is made
    context.enable_progress_bars = False
    return dataset.map_batches(
        _Reader,
        fn_constructor_args=(job, start),
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=1),
        num_cpus=0,
        label_selector={"ray.io/node-id": ray.get_runtime_context().get_node_id()},
    ).map_batches(
        _Annotator,
        fn_constructor_args=(job,),
        batch_size=1,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers or available),
        num_cpus=int(device == "CPU"),
        num_gpus=int(device == "GPU"),
    )


class _Reader:
    def __init__(self, job: Job, start: int):
        self._job, self._start = job, start

    def __call__(self, _: Any) -> Iterator[Any]:
        for batch in self._job.batches(self._start):
            yield _wrap([batch])


class _Annotator:
    """Loads at the first call and returns its errors, so that users see them without Ray's."""

    def __init__(self, job: Job):
        self._job = job
        self._worker: Worker | None = None

    def __call__(self, table: Any) -> Any:
        try:
            if self._worker is None:
                if ray.get_gpu_ids():
                    spacy.prefer_gpu()
                self._worker = Worker(self._job)
            return _wrap([self._worker(*batch) for batch in _unwrap(table)])
        except (ValueError, OSError) as error:
            return _wrap([ValueError(f"On a Ray worker: {error}")])


def _wrap(values: list[Any]) -> Any:
    return pyarrow.table({"value": [pickle.dumps(value) for value in values]})


def _unwrap(table: Any) -> list[Any]:
    return [pickle.loads(value) for value in table["value"].to_pylist()]
