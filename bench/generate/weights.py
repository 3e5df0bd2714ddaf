"""Seeded random weights under which a Keras model behaves like a trained one.

With Keras's initial weights, a deep network's activations shrink into denormals, which are slow and hide wrong
results, and its batch norms, biases and layer scales do nothing.
"""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

Sampler = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]

layers = keras.layers
LINEAR_LAYERS = (
    layers.Conv1D,
    layers.Conv2D,
    layers.Conv2DTranspose,
    layers.DepthwiseConv1D,
    layers.DepthwiseConv2D,
    layers.SeparableConv1D,
    layers.SeparableConv2D,
    layers.Dense,
    layers.EinsumDense,
)


def _scale_kernel(layer: keras.Layer, x: tf.Tensor) -> None:
    """Gives the layer's output on x a mean square of about one."""
    kernel = layer.weights[0]
    bias = layer.bias.numpy() if layer.bias is not None else None
    if bias is not None:
        layer.bias.assign(np.zeros_like(bias))
    activation, layer.activation = layer.activation, keras.activations.linear
    kernel.assign(kernel / tf.sqrt(tf.reduce_mean(tf.square(type(layer).call(layer, x)))))
    layer.activation = activation
    if bias is not None:
        layer.bias.assign(bias)


def _fit_batch_norm(layer: keras.Layer, x: tf.Tensor) -> None:
    channels = np.asarray(x).reshape(-1, x.shape[-1])
    # Subtracting the whole mean makes a random network chaotic: it would amplify rounding errors layer by layer.
    mean = channels.mean(axis=0) * 0.1
    variance = np.square(channels - mean).mean(axis=0)
    layer.moving_mean.assign(mean)
    layer.moving_variance.assign((variance + variance.mean()) / 2)


def _calibrating(layer: keras.Layer, fit: Callable[[keras.Layer, tf.Tensor], None]) -> Callable[..., tf.Tensor]:
    def call(x: tf.Tensor, **_: object) -> tf.Tensor:
        fit(layer, x)
        return type(layer).call(layer, x)

    return call


def randomize(model: keras.Model, batch: np.ndarray, rng: np.random.Generator) -> None:
    """Draws the model's biases and scales, and fits each layer to what reaches it from the batch."""
    for weight in model.weights:
        if weight.name in ("bias", "beta"):
            weight.assign(weight + rng.normal(0, 0.1, weight.shape).astype("float32"))
    for layer in model._flatten_layers():
        if getattr(layer, "gamma", None) is not None:
            layer.gamma.assign(rng.uniform(0.7, 1.3, layer.gamma.shape).astype("float32"))

    fitted = []
    for layer in model._flatten_layers():
        if isinstance(layer, (*LINEAR_LAYERS, layers.BatchNormalization)):
            fit = _fit_batch_norm if isinstance(layer, layers.BatchNormalization) else _scale_kernel
            layer.call = _calibrating(layer, fit)
            fitted.append(layer)
    model(batch)
    for layer in fitted:
        del layer.call


def calibrated(build: Callable[[], keras.Model], sample: Sampler) -> tuple[keras.Model, np.ndarray]:
    """The network, and a few inputs."""
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = build()
    batch = sample(rng, (4, *model.input_shape[1:]))
    randomize(model, batch, rng)
    return model, batch


def images(rng: np.random.Generator, shape: tuple[int, ...], low: float = -1, high: float = 1) -> np.ndarray:
    """NHWC noise with detail at every scale, as in photographs. White noise would pool to the same features."""
    count, height, width, channels = shape
    octaves = [rng.normal(size=(count, cells, cells, channels)) for cells in (1, 3, 9, 27, 81)]
    noise = sum(tf.image.resize(octave, (height, width)).numpy() for octave in octaves)
    return (low + (high - low) / (1 + np.exp(-noise))).astype("float32")


def normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.normal(size=shape).astype("float32")


def tokens(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.integers(0, 8000, [size or 128 for size in shape], dtype="int32")


def pixels(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """For networks that rescale their input themselves."""
    return images(rng, shape, low=0, high=255)
