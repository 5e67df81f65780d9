import pytest

from dashcam.config import load_config
from dashcam.config.loader import get_overrides
from dashcam.errors import UsageError


def load_text(directory, text, encoding="utf-8"):
    (directory / "user.yaml").write_text(text, encoding)
    return load_config(directory / "user.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_overrides_only_its_keys(tmp_path, config, encoding):
    text = "scan:\r\n  looks_per_s: 010\r\ntracking:\r\ncountry: no\r\n"
    loaded = load_text(tmp_path, text, encoding)
    assert loaded == config.changed(scan={"looks_per_s": 10}, country="NO")
    assert get_overrides(loaded) == {"country": "NO", "scan": {"looks_per_s": 10}}
    assert load_config(get_overrides(loaded)) == loaded


def test_empty_file_changes_nothing(tmp_path, config):
    assert load_text(tmp_path, "# nothing yet\n") == config


def test_model_paths_are_relative_to_the_file(tmp_path):
    models = load_text(tmp_path, "models: {classifier: own/c.tflite, checker: v.tflite}").models
    assert models.classifier_path == tmp_path / "own/c.tflite"
    assert models.verifier_path == tmp_path / "v.tflite"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "recognition: {min_confidense: 0.5}",
            "unknown key `recognition.min_confidense`; the nearest is `recognition.min_confidence`",
        ),
        ("looks_per_s: 3", "the nearest is `scan.looks_per_s`"),
        (
            "recognition: {min_confidence: 80}",
            "`recognition.min_confidence` should be less than or equal to 1, not '80'",
        ),
        ("scan: {looks_per_s: .nan}", "`scan.looks_per_s` should be a valid number"),
        ("recognition: {ignore: [[0, 1, 1, 0.8]]}", "top below bottom"),
        ("country: Germany", "two letters"),
        ("country: XX", "two letters"),
        ("scan: {looks_per_s: 3}\nscan: {}", "line 2: .*`scan` is set twice"),
        ("scan:\n\tlooks_per_s: 3", "line 2: not valid YAML"),
        ("country:DE", "space after the colon"),
        ("a: " + "[" * 5000, "nested deeper"),
        ("#" * 70_000, "larger than the limit"),
    ],
    ids=lambda value: value[:25],
)
def test_error_names_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=f"user.yaml.*{message}"):
        load_text(tmp_path, text)
