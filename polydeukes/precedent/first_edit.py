"""Print the precedent for the files that the hook names on stdin.

It does what `pdks memory precedent` does, without the command line and the config, which take longer to load.
"""

import json
import sys
from pathlib import Path

from pdks_memory import text_forms
from pdks_memory.settings import MemorySettings
from polydeukes.precedent.asking import Precedents


def main() -> None:
    asked = json.load(sys.stdin)
    try:
        known = Precedents(Path.cwd(), MemorySettings.model_validate(asked["settings"]), asked["limit"])
        answer = known.for_files(list(map(Path, asked["paths"])))
    except Exception as error:
        from polydeukes.failures import explain

        sys.exit(explain(error))
    json.dump(list(text_forms.precedent(answer, for_people=False)), sys.stdout)


if __name__ == "__main__":
    main()
