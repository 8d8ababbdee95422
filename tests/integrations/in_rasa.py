"""Trains and asks a real Rasa pipeline. test_rasa.py runs it in Rasa's own environment."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

from rasa.core.agent import Agent
from rasa.model_training import train_nlu
from rasa.shared.nlu.training_data.message import Message

from spatialspark.integrations.rasa import SemanticMapFeaturizer


def intent_after_training_on(source):
    shutil.copy(source, "map.json")
    model = train_nlu("config.yml", "nlu.yml", "models")
    Path("map.json").unlink()  # the model must hold its own copy
    agent = Agent.load(model)
    return agent, asyncio.run(agent.parse_message("Pony!"))["intent"]["name"]


def features(agent):
    nodes = agent.processor.graph_runner._instantiated_nodes.values()
    parts = [node._component for node in nodes]
    message = Message.build("Moon zebra")
    next(part for part in parts if hasattr(part, "tokenize")).process([message])
    next(part for part in parts if isinstance(part, SemanticMapFeaturizer)).process([message])
    return [own.features.toarray().tolist() for own in message.get_sparse_features("text")]


agents, intents = zip(*map(intent_after_training_on, sys.argv[1:]), strict=True)
print(json.dumps({"intents": intents, "features": features(agents[0])}))
