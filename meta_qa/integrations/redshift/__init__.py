"""Amazon Redshift, provisioned or serverless, through redshift-connector."""

from dataclasses import replace

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import POSTGRES_CLOCK, ExchangeRules

PORT = 5439

ENGINE = folder_engine(
    __name__,
    "Redshift",
    "writer",
    listed_as=lambda source: replace(source, port=None if source.port == PORT else source.port),
    login_files=("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"),
    exchange=ExchangeRules(comments="statement", clock=POSTGRES_CLOCK, dbt_takes_raw_patterns=False),
)
