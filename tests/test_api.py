"""`irwh.Warehouse` and `irwh.Study`: data in and out, with nothing printed."""

import os
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest
from command import files_under, sums
from matplotlib.figure import Figure

import irwh


def test_the_library_does_the_main_job_in_silence(capfd):
    Path(".env").write_text("IRWH_SOME_KEY=value\n")
    environment = dict(os.environ)
    house = irwh.Warehouse("house")
    assert house.load(pl.DataFrame(sums(8)), name="sums").n_rows == 8
    config = {"dataset": "sums", "provider": "mock", "experiment_name": "first"}
    config |= {"k_values": [0, 1, 2], "output_root": None}
    assert isinstance(house.preview(config), irwh.Preview)
    study = house.run(config)
    assert (study.outcome.exit_code, study.outcome.tallies[0].n_fresh) == (0, 24)
    assert study.condition_summary["accuracy"].to_list() == [1.0] * 3
    assert study.results["response_text"][0] == "Final answer: 100"
    assert study.findings
    assert all(isinstance(each, irwh.Finding) for each in study.findings)
    assert isinstance(study.figures()["forest"], Figure)
    assert house.studies["study"].to_list() == [study.name] == ["first"]
    assert house.plan(config, experiment_name="second", fetch_tag="again").fetch().exit_code == 0
    assert len(house.compare("first", "second")) == 1
    assert study.export("out")["responses"] == 24
    assert irwh.Warehouse("out").study().scores.equals(study.scores)
    assert house.archive("second")
    assert house.verify().damage == []
    assert capfd.readouterr() == ("", "")
    assert dict(os.environ) == environment


def test_a_listener_hears_what_the_command_would_say():
    class Notes(irwh.Listener):
        def notice(self, text):
            heard.append(text)

    heard = []
    irwh.Warehouse("house", Notes()).plan("mock_smoke")
    assert heard == [f"Created a new warehouse at {Path('house').resolve()}"]


def test_reading_creates_no_warehouse():
    for read in (irwh.Warehouse("typo").status, irwh.Warehouse("typo").connect):
        with pytest.raises(irwh.InputError, match="no warehouse"):
            read()
    assert irwh.Warehouse().sql("from runs").is_empty()
    assert files_under(".") == {}


def test_a_notebook_shows_names_as_text():
    house = irwh.Warehouse()
    study = house.run("mock_smoke", sample_size=3, label="<script>x</script>", output_root=None)
    for shown in (house._repr_html_(), study._repr_html_()):
        assert "mock_smoke" in shown
        assert "<script>" not in shown


def test_every_public_name_is_there_and_typed():
    assert files("irwh").joinpath("py.typed").is_file()
    assert {"Warehouse", "Study", "run", "connect", "load_table"} <= set(dir(irwh))
    assert all(getattr(irwh, name).__name__ == name for name in irwh.__all__)
