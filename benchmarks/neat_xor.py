"""NEAT on XOR beside neat-python, seed by seed on one core. A failure counts with all its time.

Run: python benchmarks/neat_xor.py PYTHON CONFIG [SEEDS]
PYTHON has neat-python, and CONFIG is examples/xor/config-feedforward from its repository.
"""

import json
import resource
import subprocess
import sys
import tempfile

import numpy as np
from experiments import interval, run_seeds

# It has no reporters and no checkpoints. Its pass mark is set to what the task xor asks.
_PEER = """
import json, random, sys, time
import neat

def score(genomes, config):
    for _, genome in genomes:
        answer = neat.nn.FeedForwardNetwork.create(genome, config).activate
        genome.fitness = 4 - sum((answer((a, b))[0] - (a ^ b)) ** 2 for a in (0, 1) for b in (0, 1))

random.seed(int(sys.argv[2]))
kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
config = neat.Config(*kinds, sys.argv[1])
assert (config.pop_size, config.fitness_threshold) == (150, 3.9)
wall, cpu = time.perf_counter(), time.process_time()
population = neat.Population(config)
solved = population.run(score, 300).fitness >= 3.9
spent = time.perf_counter() - wall, time.process_time() - cpu
print(json.dumps([solved, population.generation + solved, *spent]))
"""
_FIGURES = "generations", "search, s by the clock", "whole call, CPU s", "whole process, CPU s"


def launch(*command: str) -> tuple[str, float]:
    """Return what a command prints, and its CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def main(python: str, config: str, seeds: str = "20") -> None:
    ours, theirs = [], []
    list(run_seeds("xor", [0]))  # This loads the kernels, which the whole process pays for below.
    for run in run_seeds("xor", range(1, int(seeds) + 1)):
        outcome = run.result.outcome
        with tempfile.TemporaryDirectory() as folder:
            options = f"--seed={run.seed}", "--jobs=1", f"--run-dir={folder}/run"
            process = launch(sys.executable, "-m", "evohw", "run", "xor", *options)[1]
        ours.append([outcome.solved, outcome.generations, outcome.seconds, run.seconds, process])
        output, process = launch(python, "-c", _PEER, config, str(run.seed))
        theirs.append([*json.loads(output), process])
    tables = np.transpose(ours), np.transpose(theirs)
    print(f"solved of {seeds}: evohw {tables[0][0].sum():g}, neat-python {tables[1][0].sum():g}")
    for name, own, peer in zip(_FIGURES, tables[0][1:], tables[1][1:], strict=True):
        print(f"{name}: mean {interval(own)} against {interval(peer)}")
        print(f"  or 1 to {peer.mean() / own.mean():.1f};", end=" ")
        print(f"median {np.median(own):.3g} against {np.median(peer):.3g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
