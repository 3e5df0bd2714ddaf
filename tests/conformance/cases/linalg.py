"""Decompositions and solvers. Eigenvectors and singular vectors are compared without their arbitrary signs."""

import itertools

import numpy as np
import tensorflow as tf
from harness import Case, floats

DTYPES = (np.float32, np.float64)
SINGULAR = np.float32([[1, 2], [2, 4]])
NOT_FINITE = np.float32([[1, np.nan], [np.nan, 4]])


def well_conditioned(*shape, dtype=np.float32):
    """Its large elements are off the diagonal, so that solvers must pivot."""
    size = shape[-1]
    return floats(*shape, size, dtype=dtype) + size * np.eye(size, dtype=dtype)[::-1]


def positive_definite(*shape, dtype=np.float32):
    """Only the lower triangle counts."""
    return well_conditioned(*shape, dtype=dtype)[..., ::-1, :]


def solver_cases():
    for dtype, shape in [
        (np.float32, (2, 3, 4)),
        (np.float32, (1,)),
        (np.float64, (2, 5)),
        (np.float32, (0, 3)),
        (np.float32, (2, 0)),
    ]:
        matrix = well_conditioned(*shape, dtype=dtype)
        yield Case("Cholesky", input=positive_definite(*shape, dtype=dtype))
        yield Case("MatrixDeterminant", input=matrix)
        yield Case("LogMatrixDeterminant", input=matrix)
        for adjoint in (False, True):
            yield Case("MatrixInverse", input=matrix, adjoint=adjoint)
            yield Case("MatrixSolve", matrix=matrix, rhs=floats(*shape, 2, dtype=dtype), adjoint=adjoint)
    for matrix in (SINGULAR, NOT_FINITE, floats(2, 3), floats(3)):
        for op in ("Cholesky", "MatrixDeterminant", "LogMatrixDeterminant", "MatrixInverse"):
            yield Case(op, input=matrix).named(str(matrix.tolist()))
    yield Case("Cholesky", input=np.stack([-SINGULAR, SINGULAR + np.eye(2, dtype=np.float32)]))
    yield Case("MatrixSolve", matrix=SINGULAR, rhs=floats(2, 1))
    yield Case("MatrixSolve", matrix=well_conditioned(3), rhs=floats(2, 1))
    yield Case("MatrixSolve", matrix=well_conditioned(40), rhs=floats(40, 2)).named("in blocks")

    for lower, adjoint in itertools.product((False, True), repeat=2):
        yield Case(
            "MatrixTriangularSolve",
            matrix=positive_definite(2, 1, 4),
            rhs=floats(3, 4, 2),
            lower=lower,
            adjoint=adjoint,
        )
    yield Case(
        "MatrixTriangularSolve", matrix=positive_definite(3, dtype=np.float64), rhs=floats(3, 1, dtype=np.float64)
    )
    yield Case("MatrixTriangularSolve", matrix=positive_definite(3), rhs=floats(3, 0))
    yield Case("MatrixTriangularSolve", matrix=np.float32([[1, 0], [1, 0]]), rhs=floats(2, 1))
    yield Case("MatrixTriangularSolve", matrix=positive_definite(2, 3), rhs=floats(3, 3, 1))


def svd(full):
    def decompose(matrix):
        values, left, right = tf.raw_ops.Svd(input=matrix, full_matrices=full)
        rank = min(matrix.shape[-2:])
        product = tf.matmul(left[..., :rank] * values[..., None, :], right[..., :rank], transpose_b=True)
        return values, product, [tf.matmul(vectors, vectors, transpose_b=True) for vectors in (left, right)]

    return decompose


def eig(matrix):
    values, vectors = tf.raw_ops.SelfAdjointEigV2(input=matrix)
    return values, vectors * vectors[..., :1, :]


def decomposition_cases():
    for (shape, dtype), full in itertools.product(
        zip([(2, 5, 3), (2, 4), (3, 3), (0, 2, 3)], DTYPES * 2, strict=True), (False, True)
    ):
        matrix = floats(shape, dtype=dtype)
        tolerance = (1e-5, 1e-5) if dtype == np.float32 else (1e-11, 1e-11)
        yield Case("Qr", input=matrix, full_matrices=full)
        yield Case.of(svd(full), matrix, covers=["Svd"]).within(*tolerance)
    yield Case("Qr", input=floats(3, 0))
    yield Case("Svd", input=floats(2, 4, 6), compute_uv=False).outputs(0)
    yield Case("Svd", input=floats(3, 0), full_matrices=True)
    yield Case("Svd", input=NOT_FINITE).outputs(0)
    for dtype in DTYPES:
        spread = floats(2, 4, 4, dtype=dtype) + np.diag(np.arange(4, dtype=dtype) * 3)
        yield Case.of(eig, spread, covers=["SelfAdjointEigV2"])
    yield Case("SelfAdjointEigV2", input=floats(5, 5), compute_v=False).outputs(0)
    yield Case("SelfAdjointEigV2", input=floats(1, 1))
    yield Case("SelfAdjointEigV2", input=floats(2, 0, 0))
    yield Case("SelfAdjointEigV2", input=floats(2, 3))
    yield Case("SelfAdjointEigV2", input=NOT_FINITE)


def cases():
    yield from solver_cases()
    yield from decomposition_cases()
