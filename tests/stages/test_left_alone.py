"""A seeded walk through what befalls a scheduled pipeline, checking its promises at each step."""

import random
import shutil
from contextlib import suppress

import pytest

from spatialspark import UserError
from spatialspark.manifest import peek, verify
from spatialspark.runtime import storage
from spatialspark.runtime.inputs import Input, find_files
from spatialspark.runtime.registry import Registered
from tests.kills import killed_at
from tests.stages.schedule import TINY_MAP, Schedule
from tests.stages.steps import build_corpus, train_map
from tests.stages.texts import write_articles

SETTINGS = ["map.density=0.15", "map.density=0.25", "seed=0", "seed=1"]
ROUNDS = 2


class Operator:
    """Each public method is something that may happen."""

    def __init__(self, folder, make_job, seed, dated):
        undated = [f"out={folder}/out"] * (not dated)
        self._schedule = Schedule.of_maps(folder, "keep=1", "registry.tolerance=0.2", *undated)
        self._folder, self._make_job, self._chance = folder, make_job, random.Random(seed)
        self._day, self._settings, self._champion = 1, [], None
        self._texts, self._fresh, self._own_files = {}, {}, []

    def change_the_text(self):
        write_articles(self._folder / "text", files=1, articles=6, first=self._chance.randint(1, 3))

    def change_a_setting(self):
        self._settings.append(self._chance.choice(SETTINGS))

    def wait_a_day(self):
        self._day += 1

    def delete_an_output(self):
        for folder in self._some(self._outputs()):
            self._own_files = [file for file in self._own_files if folder not in file.parents]
            shutil.rmtree(folder)

    def damage_a_file(self):
        for folder in self._some(self._outputs()):
            file = folder / self._chance.choice(sorted(peek(folder)["files"]))
            if file.exists():
                data = bytearray(file.read_bytes())
                data[self._chance.randrange(len(data))] ^= 4
                file.write_bytes(data)

    def leave_a_file(self):
        outputs = self._outputs()
        for folder in self._some([*outputs, *(output.parent for output in outputs)]):
            self._own_files.append(folder / f"notes-{len(self._own_files)}-{self._day}.txt")
            self._own_files[-1].write_text("mine")

    def kill_a_run(self):
        self.change_the_text()
        with killed_at(self._chance.randint(1, 60), self._folder / "out"), suppress(UserError):
            self._run()

    def run(self):
        try:
            out = self._run()
        except UserError as error:  # The only excuse is a file of the user's, who then moves it.
            [file] = [f for f in self._own_files if f"{f.parent} holds {f.name}" in str(error)]
            self._own_files.remove(file)
            file.unlink()
            self.run()
            return
        corpus, words = verify(out / "corpus"), verify(out / "map")
        assert corpus["inputs"]["text"] == self._text_digest()
        assert words["inputs"]["corpus"] == corpus["digest"]
        wanted = self._schedule.pipeline(self._day, *self._settings).settings
        assert words["settings"] == wanted.only("seed", "map")
        [decision] = self._schedule.report.promotions
        assert self._schedule.serves(out / "map") == (decision.champion == decision.version)

    def _check(self):
        assert all(file.read_text() == "mine" for file in self._own_files)
        if self._champion:
            assert Registered(f"{self._schedule.name}-map").champion() == self._champion
        for folder in self._outputs():
            if manifest := self._accepted(folder):
                assert manifest["checksums"] == self._built_afresh(manifest)["checksums"]

    def _run(self):
        if (digest := self._text_digest()) not in self._texts:
            self._texts[digest] = shutil.copytree(self._folder / "text", self._new_folder())
        try:
            return self._schedule.run(self._day, *self._settings)
        finally:
            for decision in self._schedule.report.promotions:
                self._champion = decision.champion

    def _built_afresh(self, manifest):
        """Build what a manifest describes, in a new folder, from copies of its inputs."""
        if manifest["digest"] not in self._fresh:
            out, settings = self._new_folder(), manifest["settings"]
            if manifest["spatialspark"] == "corpus":
                build_corpus(self._make_job(), [str(self._texts[manifest["inputs"]["text"]])], out)
            else:
                own = [f"seed={settings['seed']}", f"map.density={settings['map']['density']}"]
                if "champion" in manifest:
                    own.append(f"map.start_from={self._fresh[manifest['champion']]}")
                corpus = self._fresh[manifest["inputs"]["corpus"]]
                train_map(self._make_job(*TINY_MAP, *own), corpus, out)
            self._fresh[manifest["digest"]] = out
        return peek(self._fresh[manifest["digest"]])

    def _accepted(self, folder):
        try:
            return verify(folder)
        except UserError:
            return None

    def _outputs(self):
        found = (file.parent for file in (self._folder / "out").rglob("manifest.json"))
        return sorted(folder for folder in found if folder.name in ("corpus", "map"))

    def _some(self, folders):
        return self._chance.sample(folders, min(1, len(folders)))

    def _text_digest(self):
        return Input.of_files("", find_files([self._folder / "text"])).digest

    def _new_folder(self):
        return storage.temporary_folder() / "copy"


@pytest.mark.parametrize(("seed", "dated"), [(0, True), (1, False)])
def test_a_pipeline_keeps_its_promises(make_job, tmp_path, seed, dated):
    operator, chance = Operator(tmp_path, make_job, seed, dated), random.Random(seed)
    events = [name for name in vars(Operator) if not name.startswith("_")] + ["run"] * 3
    walk = [event for _ in range(ROUNDS) for event in chance.sample(events, len(events))]
    for event in ["run", *walk, "run"]:
        print(event)
        getattr(operator, event)()
        operator._check()
