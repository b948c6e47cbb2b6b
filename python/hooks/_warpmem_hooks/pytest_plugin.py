"""A kernel's fault fails the test that launched it, and the other tests run."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from . import driver


def take_reports() -> str:
    return str(driver.library.warpmem_take_fault_reports().decode(errors="backslashreplace"))


def pytest_runtestloop() -> None:
    """Until now a fault ends the process, since there is no test to blame."""
    driver.library.warpmem_survive_faults()


def failing_on_fault() -> Generator[None, Any, Any]:
    """The launch has also raised an exception, but the test may have caught that."""
    __tracebackhide__ = True
    try:
        result = yield
    except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
        if reports := take_reports():
            raise KernelFault(reports).with_traceback(error.__traceback__) from None
        raise
    if reports := take_reports():
        raise KernelFault(reports)
    return result


class KernelFault(Exception):
    pass


pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = pytest.hookimpl(wrapper=True)(failing_on_fault)
