"""Training a multilayer perceptron classifier by minibatch gradient descent with momentum."""

import numpy as np


def softmax(z):
    e = np.exp(z - z.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def forward(layers, x):
    activations = [x]
    for W, b in layers[:-1]:
        activations.append(np.tanh(activations[-1] @ W + b))
    W, b = layers[-1]
    return softmax(activations[-1] @ W + b), activations


def backward(layers, activations, probs, y):
    delta = probs.copy()
    delta[np.arange(len(y)), y] -= 1
    delta /= len(y)
    grads = []
    for (W, _), a in zip(reversed(layers), reversed(activations)):
        grads.append((a.T @ delta, delta.sum(axis=0)))
        delta = (delta @ W.T) * (1 - a**2)
    return grads[::-1]


def kernel(X, y, weights, epochs, batch_size=64, lr=0.02, momentum=0.9, decay=1e-4):
    layers = [(W.copy(), np.zeros(W.shape[1])) for W in weights]
    velocity = [(np.zeros_like(W), np.zeros_like(b)) for W, b in layers]
    losses = []
    for epoch in range(epochs):
        rate = lr / (1 + 0.2 * epoch)
        total = 0.0
        for start in range(0, len(X), batch_size):
            xb, yb = X[start : start + batch_size], y[start : start + batch_size]
            probs, activations = forward(layers, xb)
            total -= np.log(probs[np.arange(len(yb)), yb]).sum()
            grads = backward(layers, activations, probs, yb)
            for (W, b), (vW, vb), (gW, gb) in zip(layers, velocity, grads):
                vW[:] = momentum * vW - rate * (gW + decay * W)
                vb[:] = momentum * vb - rate * gb
                W += vW
                b += vb
        losses.append(total / len(X))

    probs, _ = forward(layers, X)
    return np.array(losses), probs, np.mean(probs.argmax(axis=1) == y)


def inputs(large=False):
    rng = np.random.default_rng(8)
    n, sizes, epochs = (8000, (40, 96, 48, 10), 8) if large else (1000, (20, 32, 16, 5), 7)
    y = rng.integers(sizes[-1], size=n)
    X = 0.5 * rng.standard_normal((sizes[-1], sizes[0]))[y] + rng.standard_normal((n, sizes[0]))
    weights = [rng.standard_normal((a, b)) / np.sqrt(a) for a, b in zip(sizes, sizes[1:])]
    return X, y, weights, epochs
