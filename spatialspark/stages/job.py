"""What every stage shares: settings, Spark, an MLflow run and an output published whole."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from spatialspark import console
from spatialspark.config import Settings
from spatialspark.manifest import Format
from spatialspark.runtime import spark, storage, tracking


@dataclass(frozen=True)
class Stage:
    """A stage at work."""

    run: tracking.Run
    folder: Path  # where the output is written; it is published when the stage succeeds
    scratch: Path  # executors can reach it; it is removed when the stage ends
    facts: dict[str, Any] = field(default_factory=dict)  # for the output's manifest


class Job:
    """One command's settings and connections. Use it as a context manager."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open = ExitStack()
        self._tracking = False

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._open.close()
        if self._tracking and kind is None:
            console.say(tracking.how_to_open())

    @cached_property
    def cluster(self) -> spark.Cluster:
        """Spark, started on first use so that cheap checks come first."""
        wanted = self.settings.spark
        return self._open.enter_context(spark.connect(wanted.master, wanted.conf))

    @contextmanager
    def run(self, name: str, settings: Mapping[str, Any]) -> Iterator[tracking.Run]:
        """Open an MLflow run, below the one that is open."""
        if not self._tracking:
            tracking.connect(self.settings.mlflow.tracking_uri, self.settings.mlflow.experiment)
            self._tracking = True
        with tracking.start_run(name) as run:
            run.log_settings(settings)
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
        digest. Together they make the output's own digest.
        """
        start = time.monotonic()
        digests = {name: digest for name, (_, digest) in inputs.items()}
        digest = storage.digest([form.kind, form.version, settings, digests])
        scratch = out.with_name(f".{out.name}.scratch-{digest[:8]}")
        storage.check_replaceable(out, form.kind)
        with self.run(name, settings) as run, storage.publishing(out, form.kind) as folder:
            run.log_inputs(inputs)
            scratch.mkdir(exist_ok=True)
            stage = Stage(run, folder, scratch)
            try:
                yield stage
            finally:
                storage.remove(scratch)
            form.write(folder, **stage.facts, digest=digest, settings=settings, inputs=digests)
            run.log_metrics({"seconds": time.monotonic() - start})
        console.say(f"{name}: wrote {out} in {time.monotonic() - start:.0f} s")
