"""`fintweet`, with a keyword model that logs its texts and waits at those that say "gate".

It waits until the file `open` exists in $FINTWEET_HOME, and logs to `scored.txt` there.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from fakes import KeywordClassifier, make_fake_detector

from detector.cli import main
from detector.ui import models

_HOME = Path(os.environ["FINTWEET_HOME"])


class GatedClassifier(KeywordClassifier):
    def predict(self, texts):
        while any("gate" in text for text in texts) and not (_HOME / "open").exists():
            time.sleep(0.05)
        with (_HOME / "scored.txt").open("a", encoding="utf-8") as log:
            log.writelines(f"{text}\n" for text in texts)
        return super().predict(texts)


if __name__ == "__main__":
    detector = replace(make_fake_detector(), classifier=GatedClassifier())
    models.load_detector = lambda *_: (detector, [])
    # Prefetching would explain and rescore posts, and so add to the log.
    from detector.ui import prefetch

    prefetch.schedule_prefetch = lambda _: None
    raise SystemExit(main())
