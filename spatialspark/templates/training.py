"""Training in TensorFlow, hundreds of steps to one call of an XLA loop.

The compiled functions take the weights as arguments and hold no state, so one compilation serves
every fold and every seed.
"""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
import tensorflow as tf

from spatialspark.errors import UserError
from spatialspark.relations.schema import ROLES
from spatialspark.templates import network
from spatialspark.templates.examples import Examples
from spatialspark.templates.network import HEADS, Weights
from spatialspark.templates.recipe import Recipe

Tensors = dict[str, tf.Tensor]

BLOCK_ROWS = 2**14  # handed to the compiled loop at a time
EPSILON = 1e-7


class Peers(Protocol):
    """The ranks that train one model together."""

    @property
    def rank(self) -> int: ...

    @property
    def size(self) -> int: ...

    def sum(self, values: np.ndarray) -> np.ndarray: ...


class Alone:
    rank, size = 0, 1

    def sum(self, values: np.ndarray) -> np.ndarray:
        return values


class Batches(NamedTuple):
    """Arrays by step and row."""

    words: np.ndarray
    features: np.ndarray
    targets: np.ndarray
    shares: np.ndarray  # of the step's loss; zero where a row only pads its batch


class State(NamedTuple):
    weights: Tensors
    squares: Tensors  # the optimiser's running mean of squared gradients


@dataclass(frozen=True)
class Epoch:
    loss: float
    rows: int  # of all ranks
    seconds: float


def _reg_loss(outputs: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.square(outputs - truth), axis=1)


def _pix_loss(outputs: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    mask = tf.reshape(spans[:, 1, :, None] * spans[:, 0, None, :], tf.shape(outputs))
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(mask, outputs), axis=1)


LOSSES = {"reg": _reg_loss, "pix": _pix_loss}


class Steps:
    """The compiled functions of one kind of model."""

    def __init__(self, model: str) -> None:
        self._row_loss = LOSSES[model]
        compiled = tf.function(jit_compile=True, autograph=False)
        self.loss = compiled(self._loss)
        self.gradients = compiled(self._gradients)
        self.update = compiled(self._update)
        self.run = compiled(self._run)

    def _loss(self, weights: Tensors, batch: Batches) -> tf.Tensor:
        values = batch.features @ weights["kernel0"] + weights["bias0"]
        for column, role in enumerate(ROLES):
            if (vectors := weights.get(f"{role}_vectors")) is None:
                values += tf.gather(weights[role], batch.words[:, column])
            else:
                values += tf.gather(vectors, batch.words[:, column]) @ weights[role]
        for layer in range(1, network.depth(weights)):
            values = tf.nn.relu(values) @ weights[f"kernel{layer}"] + weights[f"bias{layer}"]
        return tf.reduce_sum(batch.shares * self._row_loss(values, batch.targets))

    def _gradients(
        self, weights: Tensors, frozen: Tensors, batch: Batches
    ) -> tuple[tf.Tensor, Tensors]:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            loss = self._loss(weights | frozen, batch)
        return loss, tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(loss, weights))

    def _update(self, state: State, gradients: Tensors, rate: tf.Tensor) -> State:
        """Take a step of RMSprop, with the constants of Keras."""
        weights, squares = {}, {}
        for name, gradient in gradients.items():
            squares[name] = 0.9 * state.squares[name] + 0.1 * tf.square(gradient)
            step = gradient * tf.math.rsqrt(squares[name] + EPSILON)
            weights[name] = state.weights[name] - rate * step
        return State(weights, squares)

    def _run(
        self, state: State, frozen: Tensors, batches: Batches, rates: tf.Tensor, count: tf.Tensor
    ) -> tuple[State, tf.Tensor]:
        """Train on the first `count` batches. Fixed shapes mean that it is compiled once."""

        def step(index: tf.Tensor, state: State, total: tf.Tensor) -> tuple[tf.Tensor, ...]:
            batch = Batches(*(tf.gather(array, index) for array in batches))
            loss, gradients = self._gradients(state.weights, frozen, batch)
            return index + 1, self._update(state, gradients, rates[index]), total + loss

        _, state, total = tf.while_loop(lambda index, *_: index < count, step, (0, state, 0.0))
        return state, total


_steps = lru_cache(Steps)


class Trainer:
    """One rank's copy of a model. Every rank starts from the same `weights`."""

    def __init__(self, recipe: Recipe, weights: Weights, peers: Peers | None = None) -> None:
        self.recipe, self.peers = recipe, peers or Alone()
        self._steps = _steps(recipe.model)
        trained = {name: tf.constant(array) for name, array in weights.items()}
        frozen = [] if recipe.train_vectors else [n for n in weights if n.endswith("_vectors")]
        self._frozen = {name: trained.pop(name) for name in frozen}
        self._state = State(trained, tf.nest.map_structure(tf.zeros_like, trained))

    @property
    def weights(self) -> Weights:
        return {name: value.numpy() for name, value in (self._state.weights | self._frozen).items()}

    def fit(self, examples: Examples, seed: int) -> Iterator[Epoch]:
        """Train on this rank's examples, yielding after each epoch."""
        counts = self.peers.sum(np.eye(self.peers.size)[self.peers.rank] * len(examples))
        steps = math.ceil(counts.max() / self.recipe.batch_size)
        random = np.random.default_rng([seed, self.peers.rank])
        rate = self.recipe.learning_rate * math.sqrt(self.peers.size)
        for epoch in range(self.recipe.epochs):
            start = time.perf_counter()
            order = deal(len(examples), steps, self.recipe.batch_size, random)
            loss = self.train(examples, order, np.full(steps, rate, np.float32))
            if not math.isfinite(loss):
                raise UserError(
                    f"Training diverged in epoch {epoch + 1}. Lower templates.learning_rate."
                )
            yield Epoch(loss, int(counts.sum()), time.perf_counter() - start)

    def train(self, examples: Examples, order: np.ndarray, rates: np.ndarray) -> float:
        """Take a step for each row of `order`, and return their mean loss over all ranks."""
        together, period = self.peers.size > 1, self.recipe.sync_every
        if together and period == 1:
            total = self._average_gradients(examples, order, rates)
        else:
            block = period if together else max(1, BLOCK_ROWS // self.recipe.batch_size)
            total = self._average_weights(examples, order, rates, block) / self.peers.size
        return float(self.peers.sum(np.array([total]))[0]) / len(order)

    def loss(self, examples: Examples) -> float:
        """Return the mean loss on examples, without training."""
        batch = self._batches(examples, np.arange(len(examples)), np.array(len(examples)))
        return float(self._steps.loss(self._state.weights | self._frozen, batch))

    def _average_gradients(self, examples: Examples, order: np.ndarray, rates: np.ndarray) -> float:
        """Train exactly as one rank would on all the ranks' batches joined."""
        sizes, total = self.peers.sum((order >= 0).sum(axis=1)), 0.0
        for rows, size, rate in zip(order, sizes, tf.unstack(rates), strict=True):
            batch = self._batches(examples, rows, size)
            loss, gradients = self._steps.gradients(self._state.weights, self._frozen, batch)
            self._state = self._steps.update(self._state, self._summed(gradients), rate)
            total += float(loss)
        return total

    def _average_weights(
        self, examples: Examples, order: np.ndarray, rates: np.ndarray, block: int
    ) -> float:
        """Train alone for `block` steps at a time: an allreduce costs as much as many steps."""
        padding, total = -len(order) % block, 0.0
        padded = np.pad(order, [(0, padding), (0, 0)], constant_values=-1)
        rates = np.pad(rates, (0, padding))
        for start in range(0, len(order), block):
            rows = padded[start : start + block]
            batches = self._batches(examples, rows, (rows >= 0).sum(axis=1, keepdims=True))
            count = np.array(min(block, len(order) - start), np.int32)
            self._state, loss = self._steps.run(
                self._state, self._frozen, batches, rates[start : start + block], count
            )
            if self.peers.size > 1:
                mean = self._summed(self._state.weights, 1 / self.peers.size)
                self._state = self._state._replace(weights=mean)
            total += float(loss)
        return total

    def _batches(self, examples: Examples, rows: np.ndarray, sizes: np.ndarray) -> Batches:
        head, chosen = HEADS[self.recipe.model], examples[rows.ravel()]
        if self.recipe.mirror:
            chosen = chosen.mirrored()
        features, targets = (
            head.features(chosen.subject),
            head.targets(chosen.subject, chosen.object),
        )
        shaped = [a.reshape(rows.shape + a.shape[1:]) for a in (chosen.words, features, targets)]
        return Batches._make([*shaped, ((rows >= 0) / np.maximum(sizes, 1)).astype(np.float32)])

    def _summed(self, tensors: Mapping[str, tf.Tensor], scale: float = 1) -> Tensors:
        """Sum over the ranks in one allreduce, since each costs milliseconds at any size."""
        arrays = {name: tensors[name].numpy() for name in sorted(tensors)}
        flat = self.peers.sum(np.concatenate([array.ravel() for array in arrays.values()])) * scale
        parts = np.split(flat, np.cumsum([array.size for array in arrays.values()]))
        return {
            name: tf.constant(part.reshape(array.shape))
            for (name, array), part in zip(arrays.items(), parts, strict=False)
        }


def deal(count: int, steps: int, batch_size: int, random: np.random.Generator) -> np.ndarray:
    """Spread `count` shuffled row numbers evenly over `steps` batches, padded with -1."""
    order = np.full(steps * batch_size, -1, np.int32)
    order[:count] = random.permutation(count)
    return order.reshape(batch_size, steps).T


def fit(recipe: Recipe, weights: Weights, examples: Examples, seed: int) -> Weights:
    """Train in this process."""
    trainer = Trainer(recipe, weights)
    for _ in trainer.fit(examples, seed):
        pass
    return trainer.weights
