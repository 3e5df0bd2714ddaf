"""The Keras networks of the benchmark."""

import keras
from keras import layers, ops


def classifier(application: str, size: int = 224) -> keras.Model:
    """A network of keras.applications that returns logits: probabilities of random weights all look alike."""
    image = keras.Input((size, size, 3), name="input")
    network = getattr(keras.applications, application)(input_tensor=image, weights=None, classifier_activation=None)
    return keras.Model(image, network.output)


class AddPositions(layers.Layer):
    """Adds a learned embedding of each position, for sequences up to a length."""

    def __init__(self, max_length: int) -> None:
        super().__init__()
        self.max_length = max_length

    def build(self, shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape=(self.max_length, shape[-1]), initializer="uniform", name="positions")

    def call(self, x: keras.KerasTensor) -> keras.KerasTensor:
        return x + self.table[: ops.shape(x)[1]]

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


def _attention(x: keras.KerasTensor, heads: int) -> keras.KerasTensor:
    return layers.MultiHeadAttention(heads, x.shape[-1] // heads)(x, x)


def _feed_forward(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Dense(x.shape[-1])(layers.Dense(4 * x.shape[-1], activation="gelu")(x))


def encoder(length: int | None) -> keras.Model:
    """Six layers in the shape of MiniLM, over a smaller vocabulary."""
    tokens = keras.Input((length,), dtype="int32", name="input")
    x = layers.LayerNormalization()(AddPositions(128)(layers.Embedding(8000, 384)(tokens)))
    for _ in range(6):
        x = layers.LayerNormalization()(x + _attention(x, heads=12))
        x = layers.LayerNormalization()(x + _feed_forward(x))
    return keras.Model(tokens, x)


def mlp() -> keras.Model:
    features = keras.Input((32,), name="input")
    return keras.Model(features, layers.Dense(4)(layers.Dense(64, activation="relu")(features)))


def lstm() -> keras.Model:
    steps = keras.Input((100, 32), name="input")
    x = layers.LSTM(128)(layers.LSTM(128, return_sequences=True)(steps))
    return keras.Model(steps, layers.Dense(10)(x))


def unet() -> keras.Model:
    """Sizes and channel counts that no tile divides."""

    def block(x: keras.KerasTensor, channels: int) -> keras.KerasTensor:
        for _ in range(2):
            x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(channels, 3, padding="same")(x)))
        return x

    x = image = keras.Input((141, 187, 3), name="input")
    skips = []
    for channels in (14, 27, 54):
        skips.append(block(x, channels))
        x = layers.MaxPooling2D(padding="same")(skips[-1])
    x = block(x, 108)
    for skip in reversed(skips):
        _, height, width, channels = skip.shape
        x = layers.Conv2DTranspose(channels, 2, strides=2)(x)
        x = layers.Cropping2D(((0, x.shape[1] - height), (0, x.shape[2] - width)))(x)
        x = block(layers.Concatenate()([x, skip]), channels)
    return keras.Model(image, layers.Conv2D(5, 1)(x))


def vision_transformer() -> keras.Model:
    """Half the depth of ViT-Tiny."""
    image = keras.Input((224, 224, 3), name="input")
    x = AddPositions(196)(layers.Reshape((196, 192))(layers.Conv2D(192, 16, strides=16)(image)))
    for _ in range(6):
        x = x + _attention(layers.LayerNormalization()(x), heads=3)
        x = x + _feed_forward(layers.LayerNormalization()(x))
    return keras.Model(image, layers.Dense(1000)(layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x))))


def audio_network() -> keras.Model:
    """Keyword spotting on one second of raw sound: a strided front end, then dilated residual blocks."""
    wave = keras.Input((16000, 1), name="input")
    x = layers.Conv1D(48, 80, strides=8, activation="relu")(wave)
    for channels, dilation in ((48, 1), (96, 2), (96, 4), (192, 8)):
        x = layers.Conv1D(channels, 5, padding="same")(layers.MaxPooling1D(2)(x))
        x = layers.ReLU()(layers.BatchNormalization()(x))
        x = x + layers.Conv1D(channels, 3, padding="same", dilation_rate=dilation, activation="tanh")(x)
    return keras.Model(wave, layers.Dense(35)(layers.GlobalAveragePooling1D()(x)))
