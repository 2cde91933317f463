import os

from support.programs import ROOT


def assert_golden(name, text):
    """Compares with tests/golden/NAME, which `scripts/test --update` rewrites."""
    path = ROOT / "tests/golden" / name
    if os.environ.get("GPUINV_UPDATE_GOLDEN"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")
