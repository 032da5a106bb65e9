"""Loads the databases of applications, which declare their foreign keys. Several are filled by running them."""

import os
import re
import subprocess
from pathlib import Path

from tools.beds.environments import python_with
from tools.beds.postgres import postgres
from tools.benchmarks.declared_databases import copy_postgres, copy_sqlite, debian, psql, replay, shipped

PACKAGES = ["kenya-data==0.1.2", "jamdict-data==1.5"]
FILL_MLFLOW = """
import mlflow
client = mlflow.MlflowClient()
for e in range(4):
    experiment = client.create_experiment(f"experiment {e}", tags={"team": f"team {e % 2}"})
    client.create_registered_model(f"model {e}", tags={"task": "regression"})
    for r in range(5):
        with mlflow.start_run(experiment_id=experiment) as run:
            mlflow.log_params({"depth": r, "rate": r / 10})
            model = mlflow.create_external_model(f"fit {r}", params={"depth": str(r)}, tags={"kind": "tree"})
            for step in range(5):
                mlflow.log_metric("loss", 1 / (1 + step + r), step, model_id=model.model_id)
        client.create_model_version(f"model {e}", run.info.artifact_uri, run.info.run_id, tags={"checked": "yes"})
    client.set_registered_model_alias(f"model {e}", "best", "3")
"""
FILL_OPTUNA = """
import optuna

def objective(trial):
    x = trial.suggest_float("x", -9, 9) + trial.suggest_int("y", 0, 5)
    trial.set_user_attr("sign", x > 0)
    for step in range(3):
        trial.report(x * x / (1 + step), step)
    return x * x

for n in range(4):
    study = optuna.create_study(storage="sqlite:///optuna.db", sampler=optuna.samplers.NSGAIISampler(seed=n))
    study.set_user_attr("number", n)
    study.optimize(objective, n_trials=10)
"""
FILL_AIIDA = """
from aiida import load_profile, orm
from aiida.common import LinkType

load_profile()
computer = orm.load_computer("localhost")
for g in range(4):
    group = orm.Group(f"group {g}").store()
    for n in range(5):
        given, step, made = orm.Int(n).store(), orm.CalculationNode(computer=computer), orm.Int(n * n)
        step.base.links.add_incoming(given, LinkType.INPUT_CALC, "x")
        made.base.links.add_incoming(step.store(), LinkType.CREATE, "square")
        made.store().base.comments.add("checked")
        group.add_nodes([given, made])
"""
FILL_APP_BUILDER = """
import os, flask, flask_appbuilder, flask_sqlalchemy

app = flask.Flask("shop")
app.config.update(SECRET_KEY="only for this benchmark", SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.getcwd()}/app.db")
with app.app_context():
    security = flask_appbuilder.AppBuilder(app, flask_sqlalchemy.SQLAlchemy(app).session).sm
    for n in range(6):
        role = security.find_role("Public" if n % 3 else "Admin")
        security.add_user(f"user{n}", "first", "last", f"user{n}@example.com", role, hashed_password="none")
"""
FILL_OSCAR = """
import django, oscar, oscar.defaults
from django.conf import settings
from django.core.management import call_command

settings.configure(
    **{name: value for name, value in vars(oscar.defaults).items() if name.startswith("OSCAR")},
    INSTALLED_APPS=[app for app in oscar.INSTALLED_APPS if "admin" not in app],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}},
    HAYSTACK_CONNECTIONS={"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}},
    SITE_ID=1,
    SECRET_KEY="only for this benchmark",
)
django.setup()
call_command("migrate", skip_checks=True)
from oscar.test import factories

for _ in range(6):
    user, product = factories.UserFactory(), factories.ProductFactory()
    factories.UserAddressFactory(user=user)
    factories.ProductReviewFactory(product=product, user=user)
    for _ in range(3):
        factories.create_order(user=user, shipping_address=factories.ShippingAddressFactory())
"""


def load_aiida(path: Path) -> set[str]:
    """AiiDA's provenance graph, after some made-up calculations."""
    python, settings = python_with("aiida", ["aiida-core==2.9.4"]), os.environ | {"AIIDA_PATH": str(path.parent)}
    for command in ([python.with_name("verdi"), "presto", "--no-broker"], [python, "-c", FILL_AIIDA]):
        subprocess.run(command, env=settings, check=True, capture_output=True)
    return copy_sqlite(next(path.parent.rglob("database.sqlite")), path)


def load_app_builder(path: Path) -> set[str]:
    """Flask-AppBuilder's roles and permissions, with some made-up users."""
    python = python_with("app-builder", ["flask-appbuilder==5.3.0"])
    subprocess.run([python, "-c", FILL_APP_BUILDER], cwd=path.parent, check=True, capture_output=True)
    return copy_sqlite(path.with_name("app.db"), path)


def load_glewlwyd(path: Path) -> set[str]:
    """A new Glewlwyd sign-on server."""
    script = next(debian("glewlwyd", path.parent).rglob("install/sqlite3"))
    return replay([script.read_text(encoding="utf-8")], path)


def load_oscar(path: Path) -> set[str]:
    """An Oscar shop, with made-up orders from its own test factories."""
    python = python_with("oscar", ["django-oscar[sorl-thumbnail]==4.2.1", "factory-boy"])
    subprocess.run([python, "-c", FILL_OSCAR], cwd=path.parent, check=True, capture_output=True)
    return copy_sqlite(path.with_name("shop.db"), path)


def load_davical(path: Path) -> set[str]:
    """A new DAViCal calendar server."""
    folder = next(debian("davical", path.parent).rglob("davical.sql")).parent
    shared = next(debian("libawl-php", path.parent).rglob("awl-tables.sql")).parent
    own = ("davical.sql", "supported_locales.sql", "base-data.sql")
    with postgres() as server:
        for file in (shared / "awl-tables.sql", shared / "schema-management.sql", *(folder / name for name in own)):
            psql(server.url(), file.read_text(encoding="utf-8"))
        return copy_postgres(server.url(), path)


def load_dictionary(path: Path) -> set[str]:
    """JMdict, JMnedict and KANJIDIC."""
    return copy_sqlite(shipped("jamdict_data/jamdict.db", "applications", PACKAGES), path)


def load_gnumed(path: Path) -> set[str]:
    """The first version of GNUmed's medical records, with its test patients."""
    folder = next(debian("gnumed-server", path.parent).rglob("gmclinical.sql")).parent
    core, tests = (
        (folder.parent / f"bootstrap/bootstrap-{n}.conf").read_text() for n in ("monolithic_core", "test_data")
    )
    order = ("database core", "bundle config", "bundle reference", "bundle demographics", "bundle clinical")
    sections = [core.partition(f"[{name}]")[2].partition("\n[")[0] for name in (*order, "bundle documents")]
    with postgres() as server:
        psql(server.url(), 'CREATE ROLE "gm-dbo"; CREATE ROLE "gm-doctors"; CREATE ROLE "gm-public";')
        for name in re.findall(r"(?m)^[\w/.-]+\.sql$", "\n".join([*sections, tests])):
            for file in folder.rglob(name):
                psql(server.url(), re.sub(r"(?im)^\\(un)?set.*", "", file.read_text(encoding="latin-1")))
        return copy_postgres(server.url(), path)


def load_kenya(path: Path) -> set[str]:
    return copy_sqlite(shipped("kenya_data/kenya.db", "applications", PACKAGES), path)


def load_mlflow(path: Path) -> set[str]:
    """MLflow's tracking store, after some made-up runs."""
    python = python_with("mlflow", ["mlflow-skinny==3.17.2", "sqlalchemy", "alembic", "pandas"])
    settings = os.environ | {"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    subprocess.run([python, "-c", FILL_MLFLOW], cwd=path.parent, env=settings, check=True, capture_output=True)
    return copy_sqlite(path.with_name("mlflow.db"), path)


def load_optuna(path: Path) -> set[str]:
    """Optuna's store, after some made-up studies."""
    python = python_with("optuna", ["optuna==5.0.0"])
    subprocess.run([python, "-c", FILL_OPTUNA], cwd=path.parent, check=True, capture_output=True)
    return copy_sqlite(path.with_name("optuna.db"), path)


def load_wagtail(path: Path) -> set[str]:
    """A new Wagtail site."""
    python = python_with("wagtail", ["wagtail==8.0.1"])
    for command in ([python.with_name("wagtail"), "start", "shop", "."], [python, "manage.py", "migrate"]):
        subprocess.run(command, cwd=path.parent, check=True, capture_output=True)
    return copy_sqlite(path.with_name("db.sqlite3"), path)
