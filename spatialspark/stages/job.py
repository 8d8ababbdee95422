"""What every stage shares: settings, Spark, an MLflow run and an output published whole."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from spatialspark import console
from spatialspark.config import Settings
from spatialspark.errors import UserError
from spatialspark.manifest import Format
from spatialspark.runtime import locking, preflight, publishing, spark, storage, tracking


@dataclass(frozen=True)
class Stage:
    """A stage at work. If it is `unchanged`, its output is there already and it must do nothing."""

    run: tracking.Run
    digest: str  # of the settings and inputs
    folder: Path  # where the output is written; it is published when the stage succeeds
    scratch: Path  # executors can reach it; it is removed when the stage ends
    checkpoints: Path  # not yet made; it outlives a failure, and is removed on success
    unchanged: bool = False
    facts: dict[str, Any] = field(default_factory=dict)  # for the manifest; may refine `digest`

    def serve_with(self, adapter: str, requirements: Sequence[str]) -> None:
        """Have the published output logged as an MLflow model: see `Run.log_model`."""
        self.facts["pyfunc"] = {"adapter": adapter, "requirements": list(requirements)}


class Job:
    """One command's settings and connections. Use it as a context manager."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.earlier: dict[Path, list[Path]] = {}  # folders that may hold an output already
        self.checks: list[Callable[[spark.Cluster], None]] = []  # run as soon as Spark starts
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._open.close()
        if "tracker" in vars(self):
            with closing(self.tracker):
                if kind is None:
                    self.tracker.flush()
                    console.say(self.tracker.how_to_open())

    @cached_property
    def cluster(self) -> spark.Cluster:
        """Spark, started on first use so that cheap checks come first."""
        wanted = self.settings.spark
        cluster = self._open.enter_context(spark.connect(wanted.master, wanted.conf))
        if not cluster.is_local:
            preflight.check_package(cluster)
        for check in self.checks:
            check(cluster)
        return cluster

    @cached_property
    def tracker(self) -> tracking.Tracker:
        uri = tracking.choose_server(self.settings.mlflow.tracking_uri)
        if tracking.is_local(uri) and spark.driver_is_remote(self.settings.spark.conf):
            raise UserError(
                "In cluster deploy mode, a local MLflow file is lost with the driver. "
                "Set mlflow.tracking_uri to a tracking server."
            )
        return tracking.Tracker(uri, self.settings.mlflow.experiment)

    @contextmanager
    def run(self, name: str, settings: Mapping[str, Any]) -> Iterator[tracking.Run]:
        """Open an MLflow run, below the one that is open."""
        with self.tracker.start_run(name) as run:
            run.log_settings(settings)
            yield run

    @contextmanager
    def exclusive_run(
        self, name: str, settings: Mapping[str, Any], out: Path, lock: Path
    ) -> Iterator[tracking.Run]:
        """Open a run that is the only one to write `out`."""
        with locking.exclusive(lock, out):
            tag = storage.digest(str(lock))
            self.tracker.mark_dead_runs(tag)
            with self.run(name, settings) as run:
                run.set_tags({"lock": tag, "output": str(out)})
                yield run

    @contextmanager
    def stage(
        self,
        name: str,
        form: Format,
        out: Path,
        settings: Mapping[str, Any],
        inputs: Mapping[str, tuple[str, str]],
    ) -> Iterator[Stage]:
        """Run a block as a stage that publishes a `form` at `out`.

        `settings` are those that shape the output, and `inputs` gives each input's source and
        digest. A stage is unchanged if they are those of the output that is there.
        """
        start = time.monotonic()
        digests = {name: digest for name, (_, digest) in inputs.items()}
        digest = storage.digest([form.kind, form.version, settings, digests])
        origin = {"settings": settings, "inputs": digests}
        checkpoints = publishing.beside(out, "checkpoints")
        if "tracker" not in vars(self) and not out.exists():
            self._start_together()
        with self.exclusive_run(name, settings, out, publishing.beside(out, "lock")) as run:
            run.log_inputs(inputs)
            publishing.recover(out)
            publishing.check_replaceable(out, form.kind)
            if self._reuse(form, out, origin):
                run.set_tags({"unchanged": "true"})
                yield Stage(run, digest, out, out, checkpoints, unchanged=True)
                console.say(f"{name}: {out} is up to date")
            else:
                with publishing.publishing(out, form.kind) as folder:
                    with publishing.temporary(out) as scratch:
                        if not self.cluster.is_local:
                            preflight.check_reach(self.cluster, scratch, out)
                        stage = Stage(run, digest, folder, scratch, checkpoints)
                        yield stage
                    form.write(folder, **{"digest": digest, **stage.facts, **origin})
                run.log_metrics({"seconds": time.monotonic() - start})
                console.say(f"{name}: wrote {out} in {time.monotonic() - start:.0f} s")
            storage.remove(checkpoints)
            manifest = form.read(out)
            if "pyfunc" in manifest:
                run.log_model(out, manifest["digest"], **manifest["pyfunc"])

    def _start_together(self) -> None:
        """Start Java while MLflow opens, as each takes seconds. A failure is met again later."""
        wanted = self.settings.spark
        with ThreadPoolExecutor(1) as pool:
            pool.submit(spark.start_jvm, wanted.master, wanted.conf)
            self.tracker  # noqa: B018

    def _reuse(self, form: Format, out: Path, origin: Mapping[str, Any]) -> bool:
        """Whether `out` holds an output of this `origin`, or now holds an earlier run's copy."""
        for folder in [out, *self.earlier.get(out, [])]:
            try:
                manifest = form.read(folder)
            except UserError:  # missing or damaged
                continue
            found = storage.digest({name: manifest.get(name) for name in origin})
            if manifest["format"] != form.version or found != storage.digest(origin):
                continue
            if folder != out:
                with publishing.publishing(out, form.kind) as draft:
                    publishing.copy_output(folder, draft)
            return True
        return False
