"""What holds for every test: a far time zone, no outside settings, a scratch folder, and no quiet skips in CI."""

import os
import signal
import time

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from tests import TESTS

SAMPLES = TESTS.parent.parent / "shared" / "samples"
ALLOWED_SKIPS = ("samples", "credentials")

pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted(TESTS.glob("fixtures/[!_]*.py"))]

for name in list(os.environ):
    if name.startswith("META_QA_") and not name.startswith(("META_QA_FUZZ", "META_QA_TEST_")):
        del os.environ[name]
os.environ.update(TZ="America/Los_Angeles", NO_GCE_CHECK="true", AWS_EC2_METADATA_DISABLED="true")
os.environ.update(SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true")
time.tzset()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C, and so would its children

set_hypothesis_home_dir(TESTS.parent / ".hypothesis")
settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100 * int(os.environ.get("META_QA_FUZZ", "1")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def scratch_folders(tmp_path, monkeypatch):
    """Work in `tmp_path`, and keep state beside it, where a test that lists its files will not meet it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", f"{tmp_path}-state")


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the samples folder is absent")
    return SAMPLES


def refuse_skip_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not any(word in reason for word in ALLOWED_SKIPS):
            report.outcome = "failed"
            report.longrepr = f"In CI a test may be skipped only for want of samples or credentials. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return refuse_skip_in_ci((yield))
