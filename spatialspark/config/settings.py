"""The whole tree of settings. docs/settings.md explains each."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from spatialspark.config.maps import CorpusSettings, IndexSettings, MapSettings
from spatialspark.config.section import OneOrMore, Section
from spatialspark.config.templates import ExperimentSettings, RelationsSettings, TemplatesSettings

SparkValue = Annotated[str, BeforeValidator(lambda v: str(v).lower() if type(v) is bool else v)]


class SparkSettings(Section):
    master: str | None = None
    conf: dict[str, SparkValue] = Field(default_factory=dict)


class MlflowSettings(Section):
    tracking_uri: str | None = None
    experiment: str = "spatialspark"


class RegistrySettings(Section):
    name: str = Field("spatialspark", pattern=r"^[\w.-]+$")
    warm_start: bool = True
    map_metric: str = "similarity"
    labelled_texts: OneOrMore[str] = ()
    templates_metric: Literal["iou", "r2", "r_x", "r_y", "acc_y", "f1_y"] = "iou"
    tolerance: float = Field(0.005, ge=0)


class Settings(Section):
    seed: int = Field(0, ge=0, lt=2**31)
    out: str = "out"
    keep: PositiveInt = 3
    spark: SparkSettings = SparkSettings()
    mlflow: MlflowSettings = MlflowSettings()
    registry: RegistrySettings = RegistrySettings()
    corpus: CorpusSettings = CorpusSettings()
    map: MapSettings = MapSettings()
    index: IndexSettings = IndexSettings()
    relations: RelationsSettings = RelationsSettings()
    templates: TemplatesSettings = TemplatesSettings()
    experiment: ExperimentSettings = ExperimentSettings()

    def only(self, *names: str) -> dict[str, Any]:
        """Return the named parts as plain data, less the input paths, which digests stand for."""
        exclude = {
            "corpus": {"inputs", "vocabulary"},
            "map": {"ratings", "start_from", "vectors"},
            "index": {"inputs", "map"},
            "relations": {"inputs"},
        }
        return self.model_dump(mode="json", include=set(names), exclude=exclude)
