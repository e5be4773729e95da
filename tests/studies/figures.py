"""Every figure of the five studies that a run of the shipped suites is compared with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bench.records.schema import DatasetKey
from tests.studies import readings as read
from tests.studies.readings import Score


@dataclass(frozen=True)
class Figure:
    """Values are text, which keeps their digits. "" is a figure that the source does not give."""

    name: str
    reading: Callable
    published: str
    checked: str  # by plain scikit-learn 1.9.1, apart from this project
    # exact: to the last digit. over: above the published value. none: shown for interest.
    tolerance: float | Literal["exact", "over", "none"]
    differs: bool = False  # the study's method or data do, so only `checked` has to be met
    source: str | None = None  # it holds for this data alone

    def show(self, value):
        given = f"{self.published} {self.checked}".split()
        digits = max(len(word.partition(".")[2]) for word in given)
        return f"{value:,.{digits}f}"

    def is_met(self, value):
        wanted = filter(None, ["" if self.differs else self.published, self.checked])
        match self.tolerance:
            case "none":
                return True
            case "over":
                return value > float(self.published)
            case "exact":
                return all(self.show(value) == text for text in wanted)
        return all(abs(value - float(text)) <= self.tolerance for text in wanted)


def percent(model, pca, **params):
    return Score(model, params, pca, factor=100)


def svm(c, gamma, published, checked):
    name = f"SVM, C {c}, gamma {gamma}, 8 components"
    return Figure(name, percent("svm", 8, C=c, gamma=gamma), published, checked, 1)


def forest(pca, *values, **flags):
    score = percent("random_forest", pca, n_estimators=100, max_depth=10)
    return Figure(f"forest, {pca} component{'s' * (pca > 1)}", score, *values, **flags)


def best(model, *values, **flags):
    return Figure(model, Score(model), *values, **flags)


def setting(model, name, value, *values, **flags):
    return Figure(f"{model}, {name} {value}", Score(model, {name: value}), *values, **flags)


def posts(model, params, published, checked, tolerance):
    """Exact on the raw posts; the test file has lost its e-mail addresses and phone numbers."""
    name = ", ".join([model, *(f"{key} {value}" for key, value in params.items())])
    score = Score(model, params)
    return [
        Figure(name, score, published, "", "exact", source="news"),
        Figure(name, score, published, checked, tolerance, differs=True, source="news4.csv.gz"),
    ]


# By study, then by experiment and target.
_FIGURES = {
    "census": {
        ("grids", "relationship"): [
            Figure("outliers", read.outliers, "44", "44", "exact"),
            Figure("clusters", read.clusters, "2", "2", "exact"),
            Figure("mixture components", read.mixture_components, "19", "17 to 20", "none"),
            svm(0.001, 0.001, "40.48", "40.48"),
            svm(0.1, 0.025, "62.07", "62.15"),
            svm(1, 0.054, "69.78", "69.75"),
            forest(1, "45.1", "56.0", "none", differs=True),
            forest(8, "73", "73.5", 1),
            forest(30, "72.4", "73.6", "none", differs=True),
        ],
        ("targets", "relationship"): [Figure("PCA elbow", read.pca_elbow, "8", "", "none")],
        ("targets", "sex"): [
            *(
                Figure(f"{model}, 20 components", percent(model, 20), "80", "81.1 to 83.3", "over")
                for model in ("svm", "tree", "random_forest", "linear")
            ),
            Figure(
                "forest's recall for women, 20 components",
                read.recall(percent("random_forest", 20), "Female"),
                *("0.60", "0.70", "none"),
                differs=True,
            ),
        ],
        ("targets", "occupation"): [forest(20, "35", "34.1", 1.5)],
        ("targets", "workclass"): [forest(25, "75", "75.2", 1)],
        ("targets", "education"): [forest(8, "42", "41.8", 1)],
    },
    "income": {
        ("classifiers", "income"): [
            Figure("rows", read.rows, "42,960", "45,222", "exact", differs=True),
            best("logistic", "0.43", "0.678", 0.015, differs=True),
            setting("knn", "n_neighbors", 20, "0.68", "0.679", 0.015),
            best("gaussian_nb", "0.67", "0.707", 0.015, differs=True),
            setting("svm", "kernel", "poly", "0.67", "0.670", 0.015),
            best("tree", "0.66", "0.667", 0.015),
            best("random_forest", "0.68", "0.681", 0.015),
        ],
        ("rematch", "income"): [
            Figure("models tied for best", read.tied_models, "1", "2", "exact", differs=True)
        ],
    },
    "bayes-trees": {
        ("news", "group"): [
            *posts("gaussian_nb", {}, "0.80979", "0.80629", 0.003),
            *posts("multinomial_nb", {"alpha": 0.065}, "0.89511", "0.89161", 0.003),
            *posts("complement_nb", {"alpha": 0.136}, "0.88811", "0.88531", 0.003),
            *posts("bernoulli_nb", {"alpha": 0.002}, "0.82727", "0.83007", 0.003),
            *posts("tree", {"max_depth": 47}, "0.64895", "0.62448", 0.04),
        ],
        ("mushroom", "class"): [
            Figure("one-hot columns", read.one_hot_columns, "117", "", "exact"),
            best("gaussian_nb", "0.95505", "", 0.02),
            setting("multinomial_nb", "alpha", 0.0001, "0.99569", "", 0.008),
            setting("complement_nb", "alpha", 0.0001, "0.99507", "", 0.008),
            setting("bernoulli_nb", "alpha", 0.0001, "0.98830", "", 0.008),
            setting("tree", "max_depth", 7, "1.00000", "", 0.008),
        ],
        ("income", "income"): [
            Figure("rows", read.rows, "32,561", "", "exact"),
            Figure("one-hot columns", read.one_hot_columns, "99", "", "exact"),
            best("gaussian_nb", "0.58602", "0.535", 0.05, differs=True),
            setting("multinomial_nb", "alpha", 0.959, "0.79148", "0.793", 0.006, differs=True),
            setting("complement_nb", "alpha", 0.16, "0.74992", "0.754", 0.006, differs=True),
            setting("bernoulli_nb", "alpha", 0.001, "0.75760", "0.756", 0.006, differs=True),
            setting("tree", "max_depth", 15, "0.83554", "0.859", 0.006, differs=True),
        ],
    },
    "stability": {
        ("stability", "income"): [
            Figure("configurations", read.configurations, "29", "", "exact"),
            best("dummy", "", "0.7585", 0.005),
            best("logistic", "", "0.8527", 0.005),
            best("random_forest", "", "0.8548", 0.005),
            best("mlp", "", "0.8516", 0.008),
            best("gradient_boosting", "", "0.8731", 0.005),
            Figure(
                "seeds won by boosting", read.seeds_won_by("gradient_boosting"), "", "7", "exact"
            ),
        ],
    },
    "housing": {
        ("housing", "MEDV"): [
            Figure("rows", read.rows, "489", "", "exact"),
            Figure("mean price", read.target_mean, "454,102.45", "", "exact"),
            Figure("median price", read.target_median, "438,900", "", "exact"),
            Figure("best depth", read.winning_depth, "4", "", "exact"),
            Figure("hold-out R²", read.hold_out_r2, "0.8454", "", "exact"),
            Figure("price of (5, 17, 15)", read.price(0), "403,025.00", "", "exact"),
            Figure("price of (4, 32, 22)", read.price(1), "237,478.72", "", "exact"),
            Figure("price of (8, 3, 12)", read.price(2), "903,393.75", "", "exact"),
            Figure("range of the first", read.price(0, "MEDV_range"), "69,044.61", "", "exact"),
        ],
    },
}
STUDIES = {
    study: {DatasetKey(experiment=e, target=t): figures for (e, t), figures in datasets.items()}
    for study, datasets in _FIGURES.items()
}
