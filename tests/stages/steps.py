"""Each stage as one call, as its command runs it."""

from spatialspark.manifest import Format
from spatialspark.stages import corpus, relations
from spatialspark.stages import train_map as map_stage
from spatialspark.stages import train_templates as templates_stage
from spatialspark.stages.runner import run_stage
from spatialspark.stages.stage import Stage

NOTE = Format("note", 1)


def _call(module):
    return lambda job, *arguments: run_stage(job, module.declare(job.settings, *arguments))


build_corpus, build_relations = _call(corpus), _call(relations)
train_map, train_templates = _call(map_stage), _call(templates_stage)


def note(out, text, during=lambda work: None, inputs=None, method=1):
    """Declare a stage that writes `text`, and then calls `during`."""

    def build(work):
        (work.folder / "note").write_text(text)
        during(work)
        return {}

    return Stage("note", NOTE, method, out, {"text": text}, inputs or {}, build)
