"""The real service with the fake models: `python fake_service.py SETTINGS_AS_JSON`."""

import datetime
import json
import sys
from dataclasses import replace
from pathlib import Path

import fakes

from chequefields.pages import Limits


class Detector(fakes.Detector):
    def locate(self, page_image):
        """Append each page's width to the file `started`, so that tests can tell which jobs ran."""
        with Path("started").open("a") as file:
            print(page_image.width, file=file)
        return super().locate(page_image)


class Pipeline(fakes.Pipeline):
    def read(self, page_image, cheque):
        """Make the date unsure, with a guess that is one day late."""
        cheque = super().read(page_image, cheque)
        date = replace(
            cheque.fields["date"], state="unsure", value=None, guess=fakes.DAY + datetime.timedelta(1)
        )
        micr = cheque.fields["micr"]
        micr = replace(micr, parts={"account": "123456", "transaction_code": "10", **micr.parts})
        return cheque.replace_fields({"date": date, "micr": micr})


class Models(fakes.Models):
    detector = Detector()
    pipeline = Pipeline()


if __name__ == "__main__":
    from chequefields.server.app import run_server
    from chequefields.server.settings import Settings

    run_server(Models(), Settings(limits=Limits(megabytes=2, pages=3), **json.loads(sys.argv[1])))
