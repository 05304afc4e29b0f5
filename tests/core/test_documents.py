import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui import InputError, Settings, load_preset
from bssgui.core.enhance.methods import METHODS
from bssgui.runtime.storage.documents import save_preset

ANY_SETTINGS = st.builds(
    Settings, st.sampled_from(list(METHODS)), st.none() | st.floats(0, 1000), st.floats(0, 10),
    st.floats(0, 1), st.integers(0, 20), st.integers(1, 500), st.none() | st.integers(8000, 48000),
    st.booleans(),
)  # fmt: skip


def preset(version=1, **settings):
    return json.dumps({"format": "bssgui preset", "version": version, "settings": settings})


@given(ANY_SETTINGS)
def test_a_preset_keeps_every_setting(tmp_path_factory, settings):
    path = tmp_path_factory.getbasetemp() / "preset.json"
    save_preset(path, settings)
    assert load_preset(path) == settings


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_preset_as_people_type_it(tmp_path, encoding):
    text = preset(1.0, method=" Gated", kurtosis_threshold="Auto", iterations=40.0)
    (tmp_path / "p.json").write_text(text, encoding)
    settings = load_preset(str(tmp_path / "p.json"))
    assert settings == Settings("gated", iterations=40) and type(settings.iterations) is int


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (preset()[:-5], "damaged at line 1"),
        ("[]", "not a bssgui preset"),
        (preset(2), "newer"),
        (preset("1"), "version must be a number"),
        (preset(alpha=2), "unknown setting, 'alpha'.*oversubtraction"),
        (preset(floor="0,1"), "β must be a number"),
        (preset(iterations=2.5), "whole number"),
        (preset(oversubtraction=None), "α must be a number"),
    ],
)
def test_a_bad_preset_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_preset(tmp_path / "p.json")
