"""Has pytest load the plugin. PYTEST_PLUGINS would also reach a child that cannot import it."""

from __future__ import annotations

from typing import Any


def adapt(module: Any) -> None:
    consider_environment = module.PytestPluginManager.consider_env

    def also_load_plugin(self: Any) -> None:
        consider_environment(self)
        self.import_plugin(f"{__package__}.pytest_plugin")

    module.PytestPluginManager.consider_env = also_load_plugin
