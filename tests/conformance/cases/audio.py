"""Fourier transforms, WAV files, spectrograms and cepstra."""

import struct

import numpy as np
import tensorflow as tf
from harness import Case, const, floats, ints, strings

# Small factors, odd ones, and primes below and above the largest that is transformed directly.
LENGTHS = (1, 2, 8, 15, 29, 31, 60, 74, 101)


def complexes(*shape, dtype=np.complex64):
    return floats(shape, dtype=dtype)


def fourier_cases():
    for length in LENGTHS:
        signals = complexes(3 if length < 30 else 1, length)
        yield Case("FFT", input=signals)
        yield Case("IFFT", input=signals)
        yield Case("RFFT", input=signals.real, fft_length=const([length]))
        yield Case("IRFFT", input=signals, fft_length=[length])
    for suffix, shape in [("2D", (2, 3, 4)), ("2D", (31, 2)), ("3D", (2, 3, 2, 5))]:
        yield Case("FFT" + suffix, input=complexes(*shape))
        yield Case("IFFT" + suffix, input=complexes(*shape))
    for suffix, shape, lengths in [("2D", (2, 5, 6), [5, 6]), ("2D", (5, 6), [4, 3]), ("3D", (2, 3, 4, 5), [2, 4, 5])]:
        yield Case("RFFT" + suffix, input=floats(shape), fft_length=lengths)
        yield Case("IRFFT" + suffix, input=complexes(*shape), fft_length=lengths)
    for length in (12, 37):
        signal = complexes(length, dtype=np.complex128)
        yield Case("FFT", input=signal)
        yield Case("RFFT", input=signal.real, fft_length=[length], Tcomplex=tf.complex128)
        yield Case("IRFFT", input=signal, fft_length=[length], Treal=tf.float64)
    quiet_and_loud = floats(2, 9) * np.float32([[0], [1e20]])
    yield Case.of(lambda x: tf.signal.rfft(x)[0], quiet_and_loud, covers=["RFFT"]).named("signals do not mix")
    yield Case("FFT", input=complexes(0, 4))
    yield Case("FFT", input=complexes(2, 0))
    yield Case("FFT2D", input=complexes(4))
    yield Case("RFFT", input=floats(0, 8), fft_length=[8])
    yield Case("RFFT", input=floats(2, 6), fft_length=[8])
    yield Case("RFFT", input=floats(2, 6), fft_length=[-2])
    yield Case("IRFFT", input=complexes(2, 4), fft_length=[8])


def chunk(name, data):
    return name + struct.pack("<I", len(data)) + data


def wav(frames, channels, encoding=1, bits=16, extension=b"", before=b"", between=b""):
    frame_size = channels * bits // 8
    header = struct.pack("<HHIIHH", encoding, channels, 8000, 8000 * frame_size, frame_size, bits) + extension
    samples = ints(frames, channels, low=-32768, high=32768, dtype=np.int16).tobytes()
    return chunk(b"RIFF", b"WAVE" + before + chunk(b"fmt ", header) + between + chunk(b"data", samples))


def wav_cases():
    stereo = wav(6, 2)
    for desired in ({}, {"desired_channels": 1, "desired_samples": 4}, {"desired_channels": 3, "desired_samples": 9}):
        yield Case("DecodeWav", contents=strings(stereo), **desired).within(0)
    for file in [
        wav(0, 1),
        wav(3, 1, extension=b"\0\0", before=chunk(b"JUNK", bytes(6)), between=chunk(b"LIST", bytes(4))),
        wav(4, 1, encoding=3, bits=32),
        wav(4, 1, bits=8),
        wav(4, 0),
        stereo[:-3],
        stereo[:36],
        stereo[:20],
        b"",
    ]:
        yield Case("DecodeWav", contents=strings(file)).within(0)


def feature_cases():
    for shape, window, stride, squared in [
        ((50, 1), 16, 8, False),
        ((40, 2), 11, 13, True),
        ((5, 3), 2, 1, False),
        ((5, 1), 8, 2, True),
    ]:
        yield Case(
            "AudioSpectrogram", input=floats(shape), window_size=window, stride=stride, magnitude_squared=squared
        )
    yield Case("AudioSpectrogram", input=floats(20), window_size=4, stride=2)

    power = floats(2, 2, 129, low=0, high=9)
    power[0, 0] = 0
    yield Case("Mfcc", spectrogram=power, sample_rate=16000).within(1e-5, 1e-5)
    bank = {"lower_frequency_limit": 300.0, "upper_frequency_limit": 11025.0, "filterbank_channel_count": 9}
    for coefficients in (4, 9):
        yield Case("Mfcc", spectrogram=power[1:], sample_rate=const(22050), **bank, dct_coefficient_count=coefficients)
    yield Case("Mfcc", spectrogram=power[1:], sample_rate=22050, **bank, dct_coefficient_count=10)
    yield Case("Mfcc", spectrogram=power[1:], sample_rate=0)
    yield Case("Mfcc", spectrogram=power[:, :0], sample_rate=8000)


def cases():
    for family in (fourier_cases, wav_cases, feature_cases):
        yield from family()
