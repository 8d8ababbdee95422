"""Checks of a cluster that come before the expensive work, and name the fix."""

from pathlib import Path

import spatialspark
from spatialspark.errors import UserError
from spatialspark.runtime.spark import Cluster


def check_package(cluster: Cluster) -> None:
    """Refuse executors that lack this package, or have another release of it."""

    def installed(_: object) -> str:  # nested, so that Spark ships it without the package
        try:
            return str(__import__("spatialspark").__version__)
        except ImportError:
            return "not installed"

    tasks = cluster.context.parallelize(range(cluster.slots), cluster.slots)
    others = set(tasks.map(installed).collect()) - {spatialspark.__version__}
    if others:
        raise UserError(
            f"spatialspark is {spatialspark.__version__} on the driver, but {others.pop()} on an "
            "executor. Run `spatialspark pack`, and submit with the options that it prints."
        )


def check_reach(cluster: Cluster, scratch: Path, out: Path) -> None:
    """Refuse an output whose `scratch` folder the executors cannot both read and write."""
    probe = scratch / "probe"
    probe.write_text("here")

    def trouble(number: int) -> str:
        try:
            probe.with_name(f"probe-{number}").write_text(probe.read_text())
        except Exception as error:  # each store's driver has errors of its own
            return type(error).__name__
        return ""

    if found := set(cluster.map(trouble, range(cluster.slots))) - {""}:
        raise UserError(
            f"The executors cannot reach {out} ({found.pop()}). Use a folder that every machine "
            "mounts, or a URI such as s3://bucket/folder whose credentials the executors have."
        )
