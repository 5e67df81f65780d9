"""Schema 1, which stores records as JSON."""

import sqlite3

_SCHEMA = """
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE clips (clip TEXT PRIMARY KEY, record TEXT NOT NULL, route TEXT NOT NULL DEFAULT '[]');
CREATE TABLE stretches (
    clip TEXT, settings TEXT, number INT, damaged_s REAL, PRIMARY KEY (clip, settings, number)
);
CREATE TABLE sightings (
    clip TEXT, settings TEXT, time_s REAL, box TEXT, scores TEXT, weight REAL, motion REAL,
    crop BLOB, context BLOB
);
CREATE TABLE reviews (clip TEXT, time_s REAL, box TEXT, sign TEXT, PRIMARY KEY (clip, time_s, box));
CREATE TABLE signs (
    id TEXT PRIMARY KEY, clip TEXT, trip INT, trip_s REAL, sign TEXT, confidence REAL, review TEXT,
    record TEXT, path TEXT
);
"""


def migrate(connection: sqlite3.Connection) -> None:
    connection.executescript(_SCHEMA)
