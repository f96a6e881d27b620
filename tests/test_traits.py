"""Activities against traits and survival. statsmodels is the independent implementation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.formula.api import ols, phreg
from typer.testing import CliRunner

import gingham
from gingham import Bicluster, InputError, associate, trait_tests
from gingham.cli import app
from gingham.interpret.outcomes import Outcome
from gingham.plot.views.traits import survival_curves

N = 90
SAMPLES = [f"s{i}" for i in range(N)]


@pytest.fixture(scope="module")
def cohort():
    """Three modules. The first follows the treatment and age, and shortens survival."""
    rng = np.random.default_rng(0)
    known = pd.DataFrame(index=SAMPLES)
    known["treated"], known["site"] = np.arange(N) % 2 == 0, rng.choice(list("abc"), N)
    known["age"], known["patient"] = rng.normal(60, 9, N), 101 + 3 * (np.arange(N) // 2)
    activities = rng.normal(size=(3, N))
    activities[0] += 2 * known.treated + known.age / 9
    hazards = np.exp(0.6 * activities[0] - 4)
    known["months"], known["died"] = np.ceil(rng.exponential(9 / hazards)), rng.random(N) < 0.7
    known.loc["s3", "age"] = np.nan
    frame = pd.DataFrame(rng.normal(np.repeat(activities, 10, axis=0)), columns=SAMPLES)
    modules = [
        Bicluster(range(10 * i, 10 * i + 10), one > one.mean()) for i, one in enumerate(activities)
    ]
    return frame, gingham.rank(frame, modules, "none"), known


def line_of(table, number, annotation, group=None):
    lines = table[(table.bicluster == number) & (table.annotation == annotation)]
    return (lines if group is None else lines[lines.group == group]).squeeze()


@pytest.mark.parametrize("covariates", [[], ["age", "site"], ["patient"]])
def test_groups_against_least_squares(cohort, covariates):
    _, result, known = cohort
    table = trait_tests(result, known, covariates=covariates)
    known = known.astype({"patient": str, "treated": int})
    for number, one in enumerate(result, start=1):
        fit = ols(f"y ~ {' + '.join(['treated', *covariates])}", known.assign(y=one.activity)).fit()
        line = line_of(table, number, "treated", "True")
        expected = [
            fit.params.treated,
            *fit.conf_int().loc["treated"],
            fit.pvalues.treated,
            fit.nobs,
        ]
        assert list(line[["effect", "low", "high", "p", "n"]]) == pytest.approx(expected, 1e-6)
    assert line_of(table, 1, "treated", "True").direction == "higher"
    assert set(table.bicluster[(table.q < 0.05) & (table.annotation == "treated")]) == {1}


def test_a_number_gives_pearsons_correlation(cohort):
    _, result, known = cohort
    line, is_known = line_of(trait_tests(result, known), 1, "age"), known.age.notna()
    expected = stats.pearsonr(known.age[is_known], result[0].activity[is_known])
    assert (line.correlation, line.p) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("covariates", [[], ["age", "site"]])
def test_survival_against_cox_with_ties_and_covariates(cohort, covariates):
    _, result, known = cohort
    table = associate(result, known, covariates=covariates, survival=("months", "died"))
    known = known.dropna(subset=covariates)
    for number, one in enumerate(result, start=1):
        data = known.assign(y=pd.Series(one.activity, SAMPLES))
        formula = f"months ~ {' + '.join(['y', *covariates])}"
        model = phreg(formula, data, status=data.died.to_numpy(int), ties="efron")
        fit, at = model.fit(), model.exog_names.index("y")
        expected = [*np.exp([fit.params[at], *fit.conf_int()[at]]), fit.pvalues[at]]
        line = line_of(table, number, "months")
        assert list(line[["effect", "low", "high", "p"]]) == pytest.approx(expected, 1e-5)
    assert line_of(table, 1, "months").direction == "shorter survival"
    assert "died" not in set(table.annotation)


def test_survival_without_censoring_or_without_activities(cohort):
    _, result, known = cohort
    table = trait_tests(result, known[["months"]].assign(died=1), survival=("months", "died"))
    assert (list(table.test), table.direction[0]) == (["Cox"] * 3, "shorter survival")
    bare = gingham.Biclustering([one.replace(activity=None) for one in result], result.run)
    assert "pass the result to rank" in associate(bare, known).attrs["notes"][-1]


def test_kaplan_meier_curves(cohort):
    _, result, known = cohort
    times, events = known.months.to_numpy(), known.died.to_numpy(float)
    curve = survival_curves(result[0].activity, Outcome(["months"], times, events))[0]
    is_high = result[0].activity > np.median(result[0].activity)
    expected = SurvfuncRight(times[is_high], events[is_high])
    assert curve.shares[curve.times.searchsorted(expected.surv_times)] == pytest.approx(
        expected.surv_prob
    )


@pytest.mark.parametrize(
    ("time", "event", "codes"),
    [
        ("OS_MONTHS", "OS_STATUS", ("0:LIVING", "1:DECEASED")),
        ("DFS_MONTHS", "DFS_STATUS", ("DiseaseFree", "Recurred/Progressed")),
        ("OS.time", "OS", (0, 1)),
        ("time", "status", (1, 2)),
        ("daysToDeath", "Vital status", ("Alive", "Dead")),
        ("Follow-up (months)", "relapse", ("no", "yes")),
        ("futime", "fustat", (0.0, 1.0)),
    ],
)
def test_the_usual_codings_are_paired_unasked(cohort, time, event, codes):
    _, result, known = cohort
    table = trait_tests(
        result, pd.DataFrame({time: known.months, event: np.where(known.died, codes[1], codes[0])})
    )
    assert list(table.test) == ["Cox"] * 3
    assert list(table.p) == list(trait_tests(result, known[["months", "died"]]).p)


def test_cbioportal_and_tcga_tables(cohort, write):
    frame, result, known = cohort
    expected = list(trait_tests(result, known[["months", "died"]]).p)
    patients = [f"TCGA-AA-{i:04}" for i in range(N)]
    places = [(one.rows, one.columns) for one in result]
    result = gingham.rank(frame.set_axis([f"{one}-01" for one in patients], axis=1), places, "none")
    table = pd.DataFrame({"vital_status": np.where(known.died, "Dead", "Alive")}, patients)
    for name, is_given in [("days_to_death", known.died), ("days_to_last_followup", ~known.died)]:
        table[name] = np.where(is_given, known.months, "[Not Applicable]")
    comments = "#Patient\tStatus\tDeath\tContact\n#STRING\tSTRING\tNUMBER\tNUMBER\n#1\t1\t1\t1\n"
    tests = trait_tests(result, write(comments + table.to_csv(sep="\t", index_label="PATIENT_ID")))
    assert list(tests.p) == expected
    assert ["barcode" in note for note in tests.attrs["notes"]].count(True) == 1
    assert len(tests.attrs["notes"]) == 2


def test_follow_up_is_never_a_plain_number_but_the_time_of_an_experiment_is(cohort):
    _, result, known = cohort
    alone = associate(result, known[["months", "age"]].rename(columns={"months": "OS_MONTHS"}))
    assert set(alone.annotation) == {"age"}
    assert "--survival" in alone.attrs["notes"][0]
    course = pd.DataFrame({"days": known.months, "smoking status": known.died})
    assert set(trait_tests(result, course).test) == {"linear"}
    course = pd.DataFrame({"time": known.months % 5 * 3, "status": known.died, 2020: known.age})
    course["age of donor"] = known.age.round()
    numeric = trait_tests(result, course).query("group.isna() and test == 'linear'")
    assert set(numeric.annotation) == {"time", "2020", "age of donor"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"survival": ("months", "site")}, "Cannot tell the events"),
        ({"survival": ("site", "died")}, "no follow-up time"),
        ({"survival": ("months", "censored")}, "may mark the events or"),
        ({"survival": "months"}, "two names"),
        ({"covariates": ["weight"]}, "'weight', which is not among"),
    ],
)
def test_bad_settings_name_their_cause(cohort, settings, cause):
    _, result, known = cohort
    with pytest.raises(InputError, match=cause):
        associate(result, known.assign(censored=~known.died), **settings)


def test_patient_numbers_are_groups_and_a_confounded_trait_is_told(cohort):
    _, result, known = cohort
    known = known[["patient"]].assign(dose_per_patient=known.patient**2)
    table = trait_tests(result, known, covariates="patient")
    assert table.groupby("annotation").group.nunique().to_dict() == {
        "dose_per_patient": 0,
        "patient": 45,
    }
    assert "'dose_per_patient' could not be tested" in table.attrs["notes"][0]


def test_shuffled_labels_are_not_tied_to_modules_of_a_few_samples():
    rng = np.random.default_rng(0)
    raised = np.repeat(np.eye(30, N) + np.eye(30, N, 30), 5, axis=0)
    frame = pd.DataFrame(rng.normal(9 * raised), columns=SAMPLES)
    result = gingham.rank(
        frame, [(range(5 * i, 5 * i + 5), [i, i + 30]) for i in range(30)], "none"
    )
    labels = {
        "group": np.repeat(list("abcdefg"), [1, 1, 2, 2, 4, 40, 40]),
        "dose": rng.lognormal(0, 2, N),
    }
    tables = [
        trait_tests(result, pd.DataFrame(labels, rng.permutation(SAMPLES))) for _ in range(20)
    ]
    assert np.mean([table.p.min() < 1e-4 for table in tables]) > 0.5
    assert np.mean([table.q.min() <= 0.05 for table in tables]) <= 0.05


def test_three_against_three_shows_the_effect_and_says_why_it_is_not_significant():
    frame = pd.DataFrame(np.random.default_rng(0).normal([9, 9, 9, 0, 0, 0], size=(9, 6)))
    result = gingham.rank(frame, [(range(9), range(3))], "none")
    table = associate(result, dict(zip("012345", "TTTCCC", strict=True)))
    assert (table.effect[0], table.activity_q[0]) == pytest.approx((2, 0.1), 0.01)
    assert "by chance once in 10 times" in table.attrs["notes"][0]


def test_many_mann_whitney_tests_at_once(cohort):
    _, result, known = cohort
    table = associate(result, known.months.rename("score"))
    for line, one in zip(table.itertuples(), result, strict=True):
        sides = known.months.iloc[one.columns], known.months.drop(one.column_names)
        expected = stats.mannwhitneyu(*sides).pvalue, *(side.median() for side in sides)
        assert (line.p, line.median_inside, line.median_outside) == pytest.approx(expected)


def test_figures_keep_names_as_text(cohort, tmp_path):
    _, result, known = cohort
    known = known.rename(columns={"site": r"$\bad$"}).assign(
        visit=[f"day {i % 3 * 5}" for i in range(N)]
    )
    by_visit = gingham.plot.activity(result, known, "visit", lines="patient")
    assert [one.get_text() for one in by_visit.get_xticklabels()] == ["day 0", "day 5", "day 10"]
    by_age = gingham.plot.activity(result, known, "age")
    assert np.diff(by_age.lines[0].get_ydata()) > 1
    curves = gingham.plot.survival(result, known)
    assert len(curves.lines) == 4
    tests = trait_tests(result, known)
    grid = gingham.plot.traits(tests)
    assert len(grid.get_yticks()) == 3
    for ax in (
        grid,
        curves,
        gingham.plot.activity(result, known, r"$\bad$"),
        gingham.plot.traits(tests[:0]),
    ):
        ax.figure.savefig(tmp_path / "figure.png")
    with pytest.raises(InputError, match="no bicluster 4"):
        gingham.plot.survival(result, known, 4)


def test_the_command_writes_the_tests_and_the_page_shows_them(cohort, tmp_path, visit):
    frame, result, known = cohort
    frame.to_csv(matrix := tmp_path / "matrix.csv")
    known.rename(columns={"months": "<b>t", "died": "e"}).to_csv(table := tmp_path / "known.csv")
    gingham.rank(matrix, result, "none").save(tmp_path)
    words = ["report", tmp_path, matrix, "--annotations", table, "--covariate", "site"]
    ran = CliRunner().invoke(app, [*map(str, words), "--survival", "<b>t", "e"])
    assert ran.exit_code == 0, ran.stderr
    written = pd.read_csv(tmp_path / "trait_tests.tsv", sep="\t")
    assert list(written.p) == pytest.approx(
        list(trait_tests(result, known, covariates="site").p), 1e-3
    )
    page = visit(tmp_path / "report.html", width=400)
    assert page.locator("#traits a[href^='#bicluster-']").count() == 3
    assert "Cox's model [2] with Efron's ties [3], adjusted for site" in page.inner_text("#methods")
    page.click("#open-1")
    assert "shorter survival: <b>t" in page.inner_text("#bicluster-1")
    assert page.locator("[data-file$=activity], [data-file$=survival]").count() == 2


def test_a_heading_above_the_names_of_the_columns_changes_nothing(cohort, write):
    _, result, known = cohort
    text = known[["treated", "site", "age"]].to_csv(index_label="sample")
    expected = trait_tests(result, write(text))
    pd.testing.assert_frame_equal(trait_tests(result, write(",Design,,Donor\n" + text)), expected)


def test_patients_lost_to_follow_up_are_left_out(cohort):
    _, result, known = cohort
    status = pd.Series(np.where(known.died, "Dead", "Alive"), SAMPLES)
    status.iloc[:9] = "Lost to follow-up"
    table = trait_tests(result, pd.DataFrame({"months": known.months, "vital status": status}))
    assert list(table.n) == [N - 9] * 3
    assert list(table.p) == list(trait_tests(result, known[["months", "died"]].iloc[9:]).p)


def test_follow_up_that_cannot_be_tested_is_told(cohort):
    _, result, known = cohort
    table = known[["age", "died"]].assign(months=known.months.where(known.died))
    found = trait_tests(result, table)
    assert "Cox" not in set(found.test)
    assert "no time for any sample that 'died' calls censored" in str(found.attrs["notes"])
    table["months"] = known.months.mask(known.died)
    with pytest.raises(InputError, match="has an event in 'died'"):
        trait_tests(result, table, survival=("months", "died"))


def test_an_identifier_is_no_covariate(cohort):
    _, result, known = cohort
    with pytest.raises(InputError, match="differs for every sample"):
        trait_tests(result, known.assign(tube=[f"t{i}" for i in range(N)]), covariates=["tube"])


def test_cls_files_with_names_as_labels_and_with_too_few(cohort, write):
    _, result, known = cohort
    text = f"{N} 3 1\n# c b a\n{' '.join(known.site)}\n"
    found, expected = (trait_tests(result, given) for given in (write(text, "a.cls"), known.site))
    assert sorted(found.p) == pytest.approx(sorted(expected.p))
    with pytest.raises(InputError, match="names 2 classes, and its labels have 3"):
        trait_tests(result, write(text.replace("# c b a", "# x y"), "a.cls"))
