"""MLflow's model registry, in which the `champion` alias marks the model that users get."""

from dataclasses import dataclass

from spatialspark.runtime.tracking import Tracker, find_model, plain_errors

CHAMPION = "champion"


@dataclass(frozen=True)
class Registered:
    """The versions of one model name."""

    tracker: Tracker
    name: str  # the settings allow no quotes in it

    def champion(self) -> str | None:
        """Return the URI of the champion's version, if there is one."""
        self.tracker.flush()
        with plain_errors(f"look up {self.name}"):
            found = self.tracker.client.search_registered_models(f"name = '{self.name}'")
        number = found[0].aliases.get(CHAMPION) if found else None
        return f"models:/{self.name}/{number}" if number else None

    def decision(self, digest: str) -> str | None:
        """Return what was decided about the model with this digest, if anything was."""
        self.tracker.flush()
        query = f"name = '{self.name}' and tags.digest = '{digest}'"
        with plain_errors(f"look up {self.name}"):
            versions = self.tracker.client.search_model_versions(query)
        return next((v.tags["decision"] for v in versions if "decision" in v.tags), None)

    def add(self, digest: str, promote: bool, decision: str) -> None:
        """Register the logged model with this digest. The decision goes last, and marks it done."""
        client = self.tracker.client
        with plain_errors(f"register {self.name}"):
            if not client.search_registered_models(f"name = '{self.name}'"):
                client.create_registered_model(self.name)
            model = find_model(self.tracker.experiment, digest)
            assert model is not None
            number = client.create_model_version(
                self.name, model.model_uri, model.source_run_id, {"digest": digest},
                model_id=model.model_id,
            ).version  # fmt: skip
            if promote:
                client.set_registered_model_alias(self.name, CHAMPION, number)
            client.set_model_version_tag(self.name, number, "decision", decision)
