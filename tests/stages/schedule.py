"""A pipeline with a registry name and folders of its own, run as a scheduler would."""

import datetime
import uuid

import mlflow

from spatialspark.config import load_settings
from spatialspark.manifest import peek
from spatialspark.sources import local_folder
from spatialspark.stages.pipeline import Pipeline
from spatialspark.stages.promotion import promote_by_hand
from spatialspark.stages.report import Report
from tests.stages.texts import write_articles, write_ratings

TINY_MAP = ("map.width=8", "map.height=8", "map.epochs=2", "map.density=0.15")


class Schedule:
    def __init__(self, folder, *settings):
        self.folder, self.name = folder, uuid.uuid4().hex
        own = f"registry.name={self.name}", f"mlflow.experiment={self.name}"
        self.settings = (f"out={folder}/out/{{date:%Y%m%d}}", *own, *settings)

    @classmethod
    def of_maps(cls, folder, *settings):
        text = write_articles(folder / "text", files=1, articles=18)
        ratings = write_ratings(folder / "topics.tsv")
        return cls(folder, f"corpus.inputs={text}", f"map.ratings={ratings}", *TINY_MAP, *settings)

    def pipeline(self, day, *settings):
        whole = load_settings(None, (*self.settings, *settings))
        return Pipeline(whole, datetime.date(2030, 1, day))

    def run(self, day, *settings):
        self.report = Report()
        return self.pipeline(day, *settings).run(self.report)

    @property
    def actions(self):
        return [outcome.action for outcome in self.report.stages]

    def promote(self, number):
        promote_by_hand(load_settings(None, self.settings), f"{self.name}-map", number)

    def champion(self, kind="map"):
        return f"models:/{self.name}-{kind}@champion"

    def serves(self, folder, kind="map"):
        return peek(local_folder(self.champion(kind))) == peek(folder)

    def decisions(self, kind="map"):
        versions = mlflow.MlflowClient().search_model_versions(f"name = '{self.name}-{kind}'")
        ordered = sorted(versions, key=lambda version: int(version.version))
        return [version.tags["decision"].partition(":")[0] for version in ordered]
