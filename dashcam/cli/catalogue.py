"""`dashcam signs`."""

import json

from dashcam.catalogue import CATALOGUE
from dashcam.cli.application import JsonOption
from dashcam.cli.terminal import print_table


def run_signs_command(as_json: JsonOption = False) -> None:
    """List the kinds of sign that dashcam recognizes."""
    from dashcam.core.label_input import UNITS

    rows = [
        (item.kind, item.name, item.group, UNITS[item.quantity] if item.quantity else ())
        for item in CATALOGUE
    ]
    if as_json:
        for row in rows:
            print(json.dumps(dict(zip(("kind", "name", "group", "units"), row, strict=True))))
    else:
        cells = [(*row[:-1], " or ".join(row[-1])) for row in rows]
        print_table(("Kind", "Name", "Group", "Value in"), cells)
