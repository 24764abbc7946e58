import numpy as np
import pytest

import formulafit
from formulafit.core.formula import Formula, Ref, evaluate, parse, to_text, walk
from formulafit.plugins.genetic.kernels.layout import FIRST_INPUT
from formulafit.plugins.gep import GepSettings
from formulafit.plugins.gep.evolution import make_plan
from formulafit.plugins.gep.kernels import karva
from formulafit.plugins.gep.kernels.generation import roulette
from formulafit.plugins.gep.steps import with_named_genes
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.translation import to_node

A, B, C, D = np.random.default_rng(0).uniform(1, 5, (4, 60))
ROWS = {"a": A, "b": B, "c": C, "d": D, "y": A**1.5 * B / C + D}
STILL = {name: 0.0 for name in vars(GepSettings()) if name.endswith(("mutation", "sion", "position", "combination"))}
SYMBOLS = {"Q": ops.SQRT, "*": ops.MUL, "+": ops.ADD, "-": ops.SUB, "/": ops.DIV, "?": ops.CONSTANT}
SYMBOLS |= {name: FIRST_INPUT + j for j, name in enumerate("abcd")}


def fit(**options):
    return formulafit.fit(ROWS, "y", "gep", work=60_000, jobs=1, test_fraction=0, **options)


@pytest.mark.parametrize(
    ("gene", "meaning"),
    [
        ("Q*+-abcdaaaaa", "sqrt((a + b)*(c - d))"),
        ("a*+-abcdaaaaa", "a"),
        ("/Q*+?b?daaaaa", "sqrt(40 + d)/(20*b)"),
    ],
)
def test_a_gene_is_read_level_by_level_and_written_back(searched, gene, meaning):
    search = searched(make_plan, GepSettings(head_size=6, generations=1, islands=1), ROWS)
    island, rules = search.islands[0], search.plan.rules
    code = np.array([*(SYMBOLS[symbol] for symbol in gene), 1, 3, 0, 0, 0, 0, 0], np.int16)
    constants, term = np.arange(10.0, 110, 10), island.scorer["term"]
    for _ in range(2):
        karva.express(island.workspace, island.scorer, rules, code, constants, term)
        found = Formula(to_node(search.problem, term.read()))
        assert evaluate(found, ROWS) == pytest.approx(evaluate(parse(meaning).formula, ROWS), nan_ok=True)
        code[:], constants[:] = FIRST_INPUT, 0
        karva.encode(island.workspace, island.scorer, rules, code, constants, term)


def chromosomes(search):
    population, members = search.islands[0].population, search.plan.members
    return {(population.code[m].tobytes(), population.constants[m].tobytes()) for m in range(members)}


@pytest.mark.parametrize("operator", STILL)
def test_each_operator_alone_makes_new_chromosomes_that_are_whole(searched, operator):
    def run(**rates):
        settings = GepSettings(textbook=True, islands=1, generations=4, selection="tournament", tournament=1, **rates)
        return searched(make_plan, settings, ROWS)

    # With no operator, selection can only repeat members of the first generation.
    first = searched(make_plan, GepSettings(textbook=True, islands=1, generations=1, **STILL), ROWS)
    still, changed = run(**STILL), run(**STILL | {operator: 0.9})
    assert len(chromosomes(changed)) > max(len(chromosomes(still)), len(chromosomes(first)))
    code = changed.islands[0].population.code
    tails, domains = code[:, :, 10:21], code[:, :, 21:]
    assert np.all((tails == ops.CONSTANT) | (tails >= FIRST_INPUT))
    assert np.all((domains >= 0) & (domains < 10))


def test_roulette_follows_ferreiras_fitness(searched):
    search = searched(make_plan, GepSettings(textbook=True, islands=1, chromosomes=3, generations=1), ROWS)
    island, rmse = search.islands[0], np.array([1.0, 3.0, np.inf])
    island.population.scores["error"][:3], island.population.scores["size"] = np.log(rmse**2 / ROWS["y"].var()), 5
    picks = [roulette(island.workspace, search.plan.rules, island.population, 0) for _ in range(3000)]
    assert np.bincount(picks, minlength=3) / 3000 == pytest.approx([2 / 3, 1 / 3, 0], abs=0.03)


@pytest.mark.parametrize(
    ("linking", "result"),
    [
        ("addition", "G1 + G2 + G3"),
        ("subtraction", "G1 - G2 - G3"),
        ("multiplication", "G1*G2*G3"),
        ("division", "G1/G2/G3"),
    ],
)
def test_the_textbook_links_its_genes_without_weights(linking, result):
    model = fit(textbook=True, linking=linking)
    assert model.text.endswith(f"; {result}")
    assert model.scores["train"]["r2"] > 0.3


def test_multiplication_finds_a_power_law():
    rows = {**ROWS, "y": 3 * A**1.3 * B**-0.7}
    model = formulafit.fit(rows, "y", "gep", linking="multiplication", work=200_000, jobs=1, test_fraction=0)
    assert model.predict({"a": [50.0], "b": [20.0]}) == pytest.approx(3 * 50**1.3 * 20**-0.7, rel=1e-3)
    assert model.size <= 9


def test_multiplication_refuses_a_negative_target():
    with pytest.raises(formulafit.FormulaFitError, match="linking=addition"):
        formulafit.fit({**ROWS, "y": A - B}, "y", "gep", linking="multiplication", work=100)


def test_too_many_textbook_genes_for_the_size_are_refused():
    with pytest.raises(formulafit.FormulaFitError, match="6 genes do not fit in max_size=9"):
        fit(textbook=True, genes=6, max_size=9)


def test_genes_are_named_steps():
    formula = fit().formula
    names = [node.name for node in walk(formula.result) if isinstance(node, Ref)]
    assert names == [f"G{n + 1}" for n in range(len(formula.steps))] != []


@pytest.mark.parametrize(
    ("text", "product"),
    [("-2*a + 3/b - 4*ln(c) + 1", False), ("max(2*a - 3, 0)", False), ("2*a^1.5*b/c^2", True), ("5", False)],
)
def test_naming_genes_changes_neither_size_nor_value(text, product):
    flat = parse(text).formula
    named = with_named_genes(flat, product=product)
    assert named.size == flat.size, to_text(named)
    assert evaluate(named, ROWS, 60) == pytest.approx(evaluate(flat, ROWS, 60), rel=1e-14)
