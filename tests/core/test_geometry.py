import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam.core.geometry import Box


@given(width=st.floats(1, 500), height=st.floats(1, 500), margin=st.floats(0, 2))
def test_remove_margin_inverts_expand(width, height, margin):
    box = Box.from_center(300, 200, width, height)
    assert box.expand(margin).remove_margin(margin) == pytest.approx(box, abs=1e-6)
