"""A warehouse of many small tables whose rows come by chance, so that every alarm on it is false."""

from datetime import date
from pathlib import Path

import duckdb
import numpy
import pandas

from tools.benchmarks.public_databases import CONFIG

FIRST_NIGHT, NIGHTS = date(2025, 4, 24), 40
TABLES = [f"table_{number}" for number in range(60)]
# Each table takes its turn in each list.
DAILY_ROWS = [1, 3, 6, 12, 25, 30, 50, 100, 200, 400]
NOISE = [0, 0.1, 0.2]  # the standard deviation of the logarithm of a day's rate
PAST_DAYS = [120, 20, 60, 120]
WEEKENDS = [1, 0.5, 0, 1.4, 1, 0.2, 0.8]
COUNTRIES = ["US", "Germany", "France", "UK", "Netherlands", "Spain", "Italy", "Japan", "Brazil", "India", "Peru"]


def load(path: Path) -> None:
    random = numpy.random.default_rng(1)
    with duckdb.connect(path, config=CONFIG) as database:
        for number, name in enumerate(TABLES):
            rate, noise, past, weekend = (each[number % len(each)] for each in (DAILY_ROWS, NOISE, PAST_DAYS, WEEKENDS))
            days = pandas.date_range(pandas.Timestamp(FIRST_NIGHT) - pandas.Timedelta(days=past), periods=past + NIGHTS)
            rates = rate * numpy.where(days.weekday > 4, weekend, 1) * random.lognormal(0, noise, len(days))
            database.from_df(_rows(days.repeat(random.poisson(rates)), random)).create(name)


def _rows(days: pandas.DatetimeIndex, random: numpy.random.Generator) -> pandas.DataFrame:
    count, sizes = len(days), 1 / numpy.arange(1, len(COUNTRIES) + 1) ** 1.3
    notes = ["Ab" * int(length) for length in random.lognormal(2, 1, count)]
    columns = {
        "id": range(count),
        "created_at": days + pandas.to_timedelta((random.normal(13, 4, count) % 24 * 3600).astype(int), unit="s"),
        "customer_id": random.integers(1, 10 ** random.integers(2, 6), count),
        "amount": random.lognormal(3, 1.2, count).round(2),
        "quantity": random.geometric(0.7, count),
        "discount": random.lognormal(1, 1, count) * (random.random(count) < 0.15),
        "profit": random.normal(5, 10, count),
        "score": numpy.where(random.random(count) < 0.3, numpy.nan, random.random(count)),
        "fee": random.choice([4.5, 9], count, p=[0.97, 0.03]),
        "country": random.choice(COUNTRIES, count, p=sizes / sizes.sum()),
        "channel": random.choice(["web", "app", "PHONE"], count, p=[0.65, 0.23, 0.12]),
        "note": [note if random.random() < 0.4 else None for note in notes],
        "email": [f"user{number}@example.com" for number in random.integers(0, 10**5, count)],
        "is_gift": random.random(count) < 0.05,
    }
    return pandas.DataFrame(columns)
