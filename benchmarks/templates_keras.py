"""REG and PIX at the paper's settings, beside Keras `fit` on the same model from the same start.

Usage: python benchmarks/templates_keras.py VECTORS TRAIN_TABLE TEST_TABLE [EPOCHS]
"""

import sys
from dataclasses import replace

import keras
from measure import compare, seconds
from templates_data import read_rows, vectors_for

from spatialspark.relations.schema import ROLES
from spatialspark.templates import embeddings, network
from spatialspark.templates.examples import Examples
from spatialspark.templates.recipe import RECIPES, Recipe
from spatialspark.templates.training import Trainer


def keras_twin(recipe: Recipe, start: network.Weights) -> keras.Model:
    words, box = [keras.Input((), dtype="int32") for _ in ROLES], keras.Input((4,))
    tables = [start[f"{role}_vectors"] for role in ROLES]
    lookups = [keras.layers.Embedding(*table.shape, trainable=False) for table in tables]
    values = keras.layers.Concatenate()([*(f(w) for f, w in zip(lookups, words, strict=True)), box])
    for width in recipe.hidden:
        values = keras.layers.Dense(width, "relu")(values)
    model = keras.Model([*words, box], keras.layers.Dense(len(start["bias2"]))(values))
    first = keras.ops.vstack([start[name] for name in (*ROLES, "kernel0")])
    rest = ["bias0", "kernel1", "bias1", "kernel2", "bias2"]
    model.set_weights([*tables, first, *(start[name] for name in rest)])
    loss = "mse" if recipe.model == "reg" else keras.losses.BinaryCrossentropy(from_logits=True)
    model.compile(keras.optimizers.RMSprop(recipe.learning_rate), loss)
    return model


def race(recipe: Recipe, start: network.Weights, train: Examples, test: Examples) -> None:
    def for_keras(examples: Examples) -> tuple[object, object]:
        targets = network.HEADS[recipe.model].targets(examples.subject, examples.object)
        return [*examples.words.T, examples.subject], targets

    trainer, twin, arrays = (
        Trainer(recipe, start, seed=0),
        keras_twin(recipe, start),
        for_keras(train),
    )
    ours = seconds(lambda: list(trainer.fit(train)))
    theirs = seconds(lambda: twin.fit(*arrays, recipe.batch_size, recipe.epochs, verbose=0))
    compare(f"{recipe.model}, compilation included", ours, "Keras", theirs)
    their_loss = twin.evaluate(*for_keras(test), batch_size=4096, verbose=0)
    print(f"  held-out loss {trainer.loss(test):.5f}; Keras {their_loss:.5f}", flush=True)


def main(vectors: str, train_table: str, test_table: str, epochs: str = "10") -> None:
    rows = read_rows(train_table)
    embedding = embeddings.embed("glove", rows, vectors_for(rows, vectors), seed=0)
    train, test = (Examples.encode(r, embedding.vocabulary) for r in (rows, read_rows(test_table)))
    for model in ("reg", "pix"):
        recipe = replace(RECIPES[model], epochs=int(epochs))
        race(recipe, network.initial_weights(recipe, embedding, seed=0), train, test)


if __name__ == "__main__":
    main(*sys.argv[1:])
