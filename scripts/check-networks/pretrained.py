"""Networks with real weights from Hugging Face, defined in Keras. PyTorch stores kernels with the outputs first."""

from pathlib import Path

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import layers, ops
from networks import AddPositions
from safetensors.numpy import load_file

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET = "timm/resnet18.a1_in1k"


def _apply(layer: keras.Layer, values: list[np.ndarray], *inputs: object, **options: object) -> keras.KerasTensor:
    """Calls a new layer, and gives it its weights."""
    output = layer(*inputs, **options)
    layer.set_weights([value.reshape(weight.shape) for value, weight in zip(values, layer.weights, strict=True)])
    return output


def minilm() -> keras.Model:
    """From padded token ids to each token's state and the sentence's embedding."""
    stored = load_file(hf_hub_download(MINILM, "model.safetensors"))

    def affine(name: str) -> list[np.ndarray]:
        return [stored[f"{name}.weight"].T, stored[f"{name}.bias"]]

    def normalize(x: keras.KerasTensor, name: str) -> keras.KerasTensor:
        return _apply(layers.LayerNormalization(epsilon=1e-12), affine(f"{name}.LayerNorm"), x)

    tokens = keras.Input((None,), dtype="int32", name="input")
    is_token = ops.not_equal(tokens, 0)
    positions = stored["embeddings.position_embeddings.weight"] + stored["embeddings.token_type_embeddings.weight"][0]
    x = _apply(layers.Embedding(30522, 384), [stored["embeddings.word_embeddings.weight"]], tokens)
    x = normalize(_apply(AddPositions(512), [positions], x), "embeddings")
    for block in (f"encoder.layer.{index}" for index in range(6)):
        parts = ("self.query", "self.key", "self.value", "output.dense")
        projections = [value for part in parts for value in affine(f"{block}.attention.{part}")]
        attended = _apply(layers.MultiHeadAttention(12, 32), projections, x, x, attention_mask=is_token[:, None])
        x = normalize(x + attended, f"{block}.attention.output")
        hidden = _apply(layers.Dense(1536, activation="gelu"), affine(f"{block}.intermediate.dense"), x)
        x = normalize(x + _apply(layers.Dense(384), affine(f"{block}.output.dense"), hidden), f"{block}.output")
    embedding = layers.UnitNormalization()(ops.sum(x * ops.cast(is_token, "float32")[:, :, None], axis=1))
    return keras.Model(tokens, {"states": x, "embedding": embedding})


def minilm_tokens(sentences: list[str]) -> np.ndarray:
    """For lower-case sentences whose words are all in the vocabulary."""
    vocabulary = Path(hf_hub_download(MINILM, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    ids = [[vocabulary.index(word) for word in f"[CLS] {sentence} [SEP]".split()] for sentence in sentences]
    return keras.utils.pad_sequences(ids, padding="post")


def resnet18() -> keras.Model:
    stored = load_file(hf_hub_download(RESNET, "model.safetensors"))

    def convolve(x: keras.KerasTensor, convolution: str, norm: str, stride: int = 1) -> keras.KerasTensor:
        kernel = stored[f"{convolution}.weight"].transpose(2, 3, 1, 0)
        size, _, _, channels = kernel.shape
        x = _apply(layers.Conv2D(channels, size, stride, use_bias=False), [kernel], layers.ZeroPadding2D(size // 2)(x))
        statistics = [stored[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")]
        return _apply(layers.BatchNormalization(epsilon=1e-5), statistics, x)

    image = keras.Input((224, 224, 3), name="input")
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(ops.relu(convolve(image, "conv1", "bn1", 2))))
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        shrinks = f"{block}.downsample.0.weight" in stored
        shortcut = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
        x = ops.relu(convolve(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1))
        x = ops.relu(convolve(x, f"{block}.conv2", f"{block}.bn2") + shortcut)
    features = layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, _apply(layers.Dense(1000), [stored["fc.weight"].T, stored["fc.bias"]], features))
