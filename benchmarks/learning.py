"""What learning does for evolution, and evolution for learning, on seeds 1 to 10.

Run: python benchmarks/learning.py
"""

import numpy as np
from experiments import interval, run_seeds

from evohw.evolve.tasks.control.xor import PASS_MARK
from evohw.evolve.tasks.learning.backprop import BackpropSettings, learning_curves
from evohw.evolve.tasks.learning.baldwin import OPEN
from evohw.sim.networks.taught import PRODUCTS, teach

_SEEDS, _MOST_EPOCHS = range(1, 11), 3000
_LIVES = {
    "no learning": {"baldwin.learning": False},
    "learning": {},
    "learning that is inherited": {"search.kind": "lamarck"},
}


def baldwin() -> None:
    for name, keys in _LIVES.items():
        rows = []
        for run in run_seeds("baldwin", _SEEDS, keys, first=False):
            with np.load(run.result.run / "checkpoint.npz") as state:
                genomes, scores = state["island0.genomes"], state["island0.scores"]
            rows.append([run.result.outcome.solved, scores[:, 0].mean(), (genomes == OPEN).mean()])
        solved, fitness, undecided = np.transpose(rows)
        print(f"baldwin, {name}: {solved.sum():g} solved; the last generation's mean fitness")
        print(f"  {interval(fitness)}, and its share of open genes {interval(undecided)}")


def learning_rule() -> None:
    hebb, seeds = 1.0 * np.equal(PRODUCTS, "t x"), np.arange(100)
    delta, rows = hebb - np.equal(PRODUCTS, "x y"), []
    for run in run_seeds("learning-rule", _SEEDS, first=False):
        rule = np.array(run.result.genome.value)
        cosine = rule @ delta / np.linalg.norm(rule) / np.linalg.norm(delta)
        scores = teach(np.tile(rule, (len(seeds), 1)), seeds, 5, 32, 10).mean(axis=0)
        rows.append([run.result.outcome.solved, cosine, *scores])
    solved, cosines, errors, accuracies = np.transpose(rows)
    print(f"learning-rule: {solved.sum():g} solved; cosine to the delta rule {interval(cosines)},")
    print(f"  least {cosines.min():.3f}; error {interval(errors)}; accuracy {interval(accuracies)}")
    for name, rule in (("the delta", delta), ("Hebb's", hebb)):
        rules = (np.tile(rate * rule, (len(seeds), 1)) for rate in np.geomspace(0.01, 1, 15))
        best = min(teach(each, seeds, 5, 32, 10).mean(axis=0).tolist() for each in rules)
        print(f"  {name} rule at its best rate: error {best[0]:.3g}, accuracy {best[1]:.3g}")


def backprop() -> None:
    runs = [(run.result.outcome, run.fresh) for run in run_seeds("backprop", _SEEDS)]
    print(f"backprop: {sum(outcome.solved for outcome, _ in runs)} solved, in 10 epochs")
    print(f"  evaluations {interval([outcome.evaluations for outcome, _ in runs])}")
    print(f"  error at birth {interval([fresh['error_at_birth'] for _, fresh in runs])}")
    settings, random = BackpropSettings(epochs=_MOST_EPOCHS), np.random.default_rng(0)
    for rate in np.linspace(-1, 1, 5):
        genes = random.uniform(-1, 1, (100, settings.genes))
        genes[:, -1] = rate
        has_learnt = learning_curves(genes, settings) <= PASS_MARK
        epochs = np.where(has_learnt.any(axis=1), has_learnt.argmax(axis=1), np.inf)
        print(f"  random starts at rate {10**rate:.2g}: median {np.median(epochs):g} epochs")


if __name__ == "__main__":
    baldwin()
    learning_rule()
    backprop()
