"""An age-structured SEIR epidemic across coupled regions, with seasonality and a lockdown."""

import math
from dataclasses import dataclass

import numpy as np

# Daily contacts between children, young adults, adults and the elderly.
CONTACTS = np.array(
    [[7.9, 2.1, 3.0, 0.5], [1.8, 6.2, 3.4, 0.6], [1.6, 2.2, 5.1, 0.9], [0.6, 0.9, 2.0, 2.3]]
)
FATALITY = np.array([2e-5, 3e-4, 4e-3, 5e-2])


@dataclass
class Disease:
    beta: float = 0.04
    latent_days: float = 3.0
    infectious_days: float = 5.0
    seasonality: float = 0.15
    lockdown: tuple = (30, 60)


def transmission(t, disease):
    beta = disease.beta * (1 + disease.seasonality * math.cos(2 * math.pi * t / 365))
    start, end = disease.lockdown
    return 0.5 * beta if start <= t < end else beta


def derivatives(t, state, mobility, disease):
    susceptible, exposed, infectious, _ = state
    prevalence = infectious / state.sum(axis=0)
    infections = transmission(t, disease) * susceptible * (mobility @ prevalence @ CONTACTS.T)
    onsets = exposed / disease.latent_days
    removals = infectious / disease.infectious_days
    return np.stack([-infections, infections - onsets, onsets - removals, removals])


def heun(f, t, y, dt, *args):
    slope = f(t, y, *args)
    return y + 0.5 * dt * (slope + f(t + dt, y + dt * slope, *args))


def kernel(population, seeds, travel, disease, days, substeps=2):
    mobility = 0.95 * np.eye(len(travel)) + 0.05 * travel / travel.sum(axis=1, keepdims=True)
    state = np.zeros((4, *population.shape))
    state[0] = population - seeds
    state[1] = seeds
    dt = 1 / substeps
    history = []
    for day in range(days):
        for k in range(substeps):
            state = heun(derivatives, day + k * dt, state, dt, mobility, disease)
        history.append(state[2].sum(axis=1))

    infectious = np.array(history)
    attack_rate = 1 - state[0].sum(axis=0) / population.sum(axis=0)
    return infectious, infectious.argmax(axis=0), attack_rate, state[3] @ FATALITY


def inputs(large=False):
    rng = np.random.default_rng(6)
    regions, days = (500, 365) if large else (40, 180)
    population = np.outer(rng.lognormal(11, 0.7, regions), [0.2, 0.25, 0.37, 0.18])
    seeds = np.zeros_like(population)
    seeds[:3, 1:3] = 20.0
    return population, seeds, rng.exponential(size=(regions, regions)), Disease(), days
