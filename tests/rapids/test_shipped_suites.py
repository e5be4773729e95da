import pytest

from backends.models import catalogue_entry
from backends.rapids import recipes
from bench.errors import InputError
from bench.suite.checks import check_grid
from bench.suite.grids import as_arguments, expand
from bench.suite.load import load_suite, shipped
from tests.rapids.requests import differences_from_converter, request


def configurations(experiment):
    """Every setting and PCA size, for each task that its model can have."""
    for model in experiment.models:
        tasks = [experiment.task] if experiment.task else ["classification", "regression"]
        tasks = [task for task in tasks if suits(model, task)]
        assert tasks, model
        for task in tasks:
            for params in expand(model.grid):
                yield request(model.name, task, **as_arguments(params))
        for size in set(model.pca or experiment.pca) - {"none"}:
            yield request("pca", columns=100, n_components=size)


def suits(model, task):
    """Whether scikit-learn takes this grid for this task."""
    try:
        check_grid(model, catalogue_entry(model.name), task)
    except InputError:
        return False
    return bool(catalogue_entry(model.name).class_path(task))


def test_suites_are_found():
    assert {"quick", "full"} <= set(shipped())


@pytest.mark.parametrize("name", shipped())
def test_every_configuration_builds_or_is_declined_for_a_known_cause(name):
    experiments = load_suite(name).experiments
    requests = [asked for each in experiments for asked in configurations(each)]
    assert requests
    for asked in requests:
        reason = recipes.unsupported_reason(asked)
        if asked.name not in recipes.RECIPES:
            assert reason == f"cuML has no {asked.name}"
        elif reason:
            assert "drawn twice" in reason, asked
        else:
            assert differences_from_converter(asked) == {}, asked
            assert callable(recipes.estimator(asked).fit)
