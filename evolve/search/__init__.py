"""Searches: each makes candidates and learns from their scores.

Those of this table work on any task, through ``ask`` and ``tell``. ``logic`` has the others.
"""

from ...base.table import PartTable

SEARCHES = PartTable(
    "search",
    {
        name: f"{__name__}.{place}"
        for name, place in {
            "ga": "genetic:GeneticAlgorithm",
            "gp": "genetic:GeneticProgramming",
            "ep": "genetic:EvolutionaryProgramming",
            "es": "strategy:EvolutionStrategy",
            "cma-es": "cma:CovarianceAdaptation",
            "nes": "natural:NaturalStrategy",
            "steady-state": "genetic:SteadyState",
            "annealing": "annealing:Annealing",
            "pbil": "pbil:IncrementalLearning",
            "adaptive-pbil": "pbil:AdaptiveLearning",
            "nsga2": "genetic:NondominatedSorting",
            "viability": "viability:Viability",
            "saga": "genetic:SpeciesAdaptation",
            "map-elites": "map_elites:MapElites",
            "clonal": "clonal:ClonalSelection",
            "pso": "swarm:ParticleSwarm",
            "ants": "ants:AntSystem",
            "neat": "neat:Speciation",
            "random": "random_sampling:RandomSampling",
        }.items()
    },
)
