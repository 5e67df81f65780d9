"""Reads a run directory's exports."""

import csv
import json


def read_records(directory, name="signs.jsonl"):
    return [json.loads(line) for line in (directory / name).read_text().splitlines()]


def read_slugs(directory):
    return [record["sign"] for record in read_records(directory)]


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def get_slugs(result):
    return [sign.sign for sign in result.signs]
