import pytest

from tool import source_line, warpmem


@pytest.mark.parametrize("command", ["run", "check", "explain"])
def test_only_the_overrun_fails(command):
    result = warpmem(command, "python", "-m", "pytest", "-q", "-p", "no:cacheprovider", "torch_suite.py")
    assert "1 failed, 8 passed" in result.stdout, result.stdout
    assert source_line("tiles.py", "no mask") in result.stdout
    assert "past the end of the 4000-byte device allocation" in result.stdout
    assert "found." not in result.stderr
