import itertools

import numpy as np
import pandas as pd
import pytest
from layouts import KINDS, designs, experiment, layout

import formulafit
from formulafit.core.groups import _recipe
from formulafit.fitting.preparation import RowOptions, prepare

COMBINATIONS = [*(c for size in (1, 2) for c in itertools.combinations(KINDS, size)), KINDS]


def groups_of(table, target="y", **options):
    return prepare(table, target, RowOptions(**options)).data.groups


def same(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def mixes(count=40, ages=(7, 28, 90)):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(100, 500, (count, 3)).round(1), columns=["cement", "slag", "water"])
    table = table.merge(pd.DataFrame({"t": ages}), how="cross")
    return table.assign(y=rng.uniform(10, 60, len(table))), np.repeat(np.arange(count), len(ages))


@pytest.mark.parametrize(("seed", "kinds"), list(enumerate(COMBINATIONS)))
def test_a_tree_cannot_score_on_noise_per_mix(seed, kinds):
    table, mix = layout(seed, kinds)
    if seed % 3 == 0:
        table["Probe"] = [f"M{number}" for number in mix]
    model = formulafit.fit(table, "y", family="tree", jobs=1, digits=6)
    assert model.scores["test"]["r2"] < 0.2
    assert len(set(model.data.groups)) >= 0.8 * len(set(mix))


@pytest.mark.parametrize(("seed", "kinds"), list(enumerate(COMBINATIONS, 100))[::2])
def test_order_names_and_units_change_nothing(seed, kinds):
    table, _ = layout(seed, kinds)
    other = table.sample(frac=1, random_state=seed).iloc[:, ::-1].copy()
    numbers = other.select_dtypes("number").columns
    other[numbers] = other[numbers] * 1.6855 + 32
    other.columns = ["y", *(f"量{number}" for number in range(1, other.shape[1]))]
    assert same(groups_of(other.reset_index(drop=True)), groups_of(table)[other.index])


@pytest.mark.parametrize(("seed", "kinds"), list(enumerate(COMBINATIONS, 200))[::2])
def test_one_more_row_leaves_the_other_groups_alone(seed, kinds):
    table, _ = layout(seed, kinds)
    assert same(groups_of(table[:-1]), groups_of(table)[:-1])


@pytest.mark.parametrize("runs", [pytest.param(runs, id=name) for name, runs in designs()])
def test_a_designed_experiment_keeps_only_its_replicates_together(runs):
    assert same(groups_of(experiment(runs, 0)), np.unique(runs, axis=0, return_inverse=True)[1])


@pytest.mark.parametrize("ages", [(7, 28), (7, 28, 56), (3, 7, 28, 90)])
@pytest.mark.parametrize("name", ["factorial 3^3", "central composite 3", "Box-Behnken 4"])
def test_a_designed_experiment_at_several_ages_keeps_each_mix_together(name, ages):
    runs = np.unique(dict(designs())[name], axis=0)
    rng, mix = np.random.default_rng(0), np.repeat(np.arange(len(runs)), len(ages))
    table = experiment(runs, 0).merge(pd.DataFrame({"t": ages}), how="cross")
    table["y"] += rng.normal(0, 5, len(runs))[mix] + 8 * np.log(table["t"]) + rng.normal(0, 1, len(mix))
    assert same(groups_of(table), mix)


@pytest.mark.parametrize("width", range(1, 6))
def test_rows_that_are_merely_close_or_share_a_level_are_not_grouped(width):
    rng = np.random.default_rng(width)
    table = pd.DataFrame(rng.uniform(1, 9, (200, width))).add_prefix("x")
    table = table.assign(soil=rng.choice(list("abcde"), 200), t=rng.choice([3, 7, 28], 200))
    assert len(set(groups_of(table.assign(y=np.sin(table.x0) + table.t + table.soil.map(ord))))) == 200


def test_rounded_copies_and_rows_with_gaps_join_their_mix():
    table, mix = mixes()
    copies = table[:30].round(0).assign(t=3)
    assert same(groups_of(pd.concat([table, copies], ignore_index=True)), [*mix, *mix[:30]])
    table.loc[[0, 4], "water"] = table.loc[[4, 30], "slag"] = np.nan
    assert same(groups_of(table, fill=True), mix)


@pytest.mark.parametrize(("label", "options"), [("M{}".format, {}), (int, {"drop": ("Charge",)})])
def test_an_identifier_joins_rows_that_nothing_else_would(label, options):
    rng, mix = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    table = pd.DataFrame(rng.uniform(1, 9, (40, 2))[mix] + rng.normal(0, 0.3, (120, 2)), columns=["pulse", "rebound"])
    table = table.assign(Charge=[label(number) for number in mix], y=rng.normal(size=120))
    prepared = prepare(table, "y", RowOptions(**options))
    assert same(prepared.data.groups, mix)
    assert "Rows with the same identifier stay together: 40 groups in 120 rows." in prepared.validation.split


def test_a_source_or_a_counter_is_no_identifier():
    table, mix = mixes(120)
    source = mix // 10
    table = table.assign(Author=[f"Name et al. {2000 + n}" for n in source], No=np.tile([1, 2, 3], 120))
    assert same(groups_of(table.assign(fce=40 + source * 1.3, y=table.y + 30 * np.sin(source))), mix)


def test_the_sentence_names_what_varies():
    table, _ = mixes()
    table["v"] = np.random.default_rng(1).uniform(3, 5, len(table))
    split = prepare(table.assign(ln=np.log(table.t)), "y").validation.split
    assert "Rows with the same inputs apart from t, v and ln stay together: 40 groups in 120 rows." in split


def test_yehs_mixes_do_not_depend_on_derived_or_unused_columns():
    table = formulafit.demo_table()
    *recipe, age, target = table.columns
    groups = groups_of(table, target)
    assert pd.Series(groups).groupby([table[header].to_numpy() for header in recipe]).nunique().max() == 1
    assert 320 < len(set(groups)) < 400
    assert same(groups_of(table.assign(ln=np.log(table[age])), target), groups)
    assert same(groups_of(table, target, inputs=(recipe[0], age)), groups)


@pytest.mark.parametrize(
    ("name", "swept"),
    [("msand", "age"), ("uhpc", "age"), ("nano_geopolymer", "age"), ("boxcrete", "age"), ("airfoil", "frequency")]
    + [(name, None) for name in ("scc_ccd", "slump", "punching_shear", "deep_beam", "frp_bond", "critical_heat_flux")],
)
def test_real_tables(shared, name, swept):
    table = pd.read_csv(shared / "data" / "tables" / f"{name}.csv")
    table = table.drop(columns=["fold", "slump_flow"], errors="ignore")
    intended = table.groupby([header for header in table.columns[:-1] if header != swept]).ngroup()
    groups = pd.Series(groups_of(table, table.columns[-1]))
    assert groups.groupby(intended).nunique().max() == 1
    assert groups.nunique() > 0.9 * intended.nunique()


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("ages", [(7, 28), (7, 28, 90), (3, 7, 28, 56)])
@pytest.mark.parametrize("count", [3, 4, 5])
def test_a_thesis_of_a_few_mixes_keeps_each_together(count, ages, named):
    table, mix = mixes(count, ages)
    # Amounts that all rank the mixes alike would be a single factor of a design.
    table["water"] = np.array([160.0, 175, 190, 150, 180])[mix]
    table, mix = table.loc[table.index.repeat(3)].reset_index(drop=True), mix.repeat(3)
    table["y"] = np.array([31.0, 52, 24, 45, 38])[mix] + np.random.default_rng(0).normal(0, 0.5, len(mix))
    if named:
        table["Mix"] = [f"M{number}" for number in mix]
    assert same(groups_of(table), mix)


def test_groups_from_unused_columns_are_described_plainly():
    split = prepare(mixes()[0], "y", RowOptions(inputs=("cement",))).validation.split
    assert "Rows with the same recipe stay together: 40 groups" in split


def test_a_table_that_was_inspected_is_not_searched_for_its_recipe_again():
    table, mix = mixes()
    formulafit.inspect(table, "y")
    searches = _recipe.cache_info().misses
    assert same(groups_of(table), mix) and _recipe.cache_info().misses == searches
    assert not same(groups_of(table.assign(cement=np.arange(len(table)) * 37 % 120 + 0.5, t=28, slag=1, water=1)), mix)
