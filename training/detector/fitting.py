"""Fit one small network with scikit-learn and flatten it to plain arrays."""

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor


def fit(
    inputs: np.ndarray,
    targets: np.ndarray,
    hidden: tuple[int, int],
    epochs: int,
    weights: np.ndarray | None = None,
    penalty: float = 0.003,
) -> list[np.ndarray]:
    """Three layers, each a matrix whose last row is the bias. The scaling of the inputs is folded into the first.

    Whole-number targets make a classifier, whose outputs are logits. A regressor's examples are reweighted by
    their errors, so that it fits the usual case and not the odd one.
    """
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    scaled = ((inputs - mean) / spread).astype(np.float32)
    classify = targets.dtype.kind == "i"
    model = (MLPClassifier if classify else MLPRegressor)(
        hidden_layer_sizes=hidden, alpha=penalty, batch_size=512, random_state=np.random.RandomState(0)
    )
    known = {"classes": np.unique(targets)} if classify else {}
    for epoch in range(epochs):
        if epoch:  # scikit-learn has no schedule for Adam
            model._optimizer.learning_rate_init = 0.0015 * (1 + np.cos(np.pi * epoch / epochs))
        emphasis = weights
        if epoch and not classify:
            emphasis = (((model.predict(scaled) - targets) ** 2).sum(axis=1) + 0.08**2) ** -0.75
            emphasis *= 6 / emphasis.mean()
        model.partial_fit(scaled, targets, sample_weight=emphasis, **known)
    layers = [np.vstack([matrix, bias]) for matrix, bias in zip(model.coefs_, model.intercepts_, strict=True)]
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return [layer.astype(np.float32) for layer in layers]
