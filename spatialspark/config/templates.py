"""Settings of the stages that turn annotated images into spatial templates."""

from spatialspark.config.section import OneOrMore, Section


class RelationsSettings(Section):
    inputs: OneOrMore[str] = ()


class TemplatesSettings(Section):
    workers: int = 1
