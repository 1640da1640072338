"""Check the two registrations with Claude Code that serve every project: the plugin, and the user's."""

from pathlib import Path

from pdks_core.state import load_json
from polydeukes.config.discovery import has_config
from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts.adapters import in_use, mentions_us
from polydeukes.hosts.base import at
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.hosts.claude_code import INSTALLED_PLUGINS, plugin_switches
from polydeukes.hosts.claude_code.adapter import ADAPTER
from polydeukes.hosts.claude_code.user_adapter import USER_ADAPTER
from polydeukes.setup.adapters.installing import INSTALL_PDKS, finds_pdks
from polydeukes.setup.adapters.registration import registered
from polydeukes.setup.adapters.settings import read_settings, read_text
from polydeukes.setup.adapters.user_registration import launcher_text

INSTALL_PLUGIN = "install the plugin for yourself: see `pdks docs plugin`"


def guarding(root: Path) -> list[Adapter]:
    """List the adapters of the hosts that have our hooks here, by any registration."""
    own = in_use(root)
    is_covered = (
        ADAPTER not in own and has_config(str(root)) and (_enabled_plugins(root) or _has_user_hooks())
    )
    return [ADAPTER, *own] if is_covered else own


def plugin(root: Path) -> Diagnosis | None:
    if not (enabled := _enabled_plugins(root)):
        return None
    if not has_plugin(root):
        return Diagnosis(
            "warn",
            f"{enabled[0]} is enabled, but not installed.",
            f"Run `claude plugin install {enabled[0]}`.",
        )
    return _if_pdks_is_found(root, f"{enabled[0]} is installed and enabled")


def has_plugin(root: Path) -> bool:
    """Say whether the plugin is both enabled and installed."""
    listed = load_json(str(ADAPTER.home() / INSTALLED_PLUGINS))
    return any(at(listed, "plugins", name) for name in _enabled_plugins(root))


def user_hooks(root: Path) -> Diagnosis | None:
    if not _has_user_hooks():
        return None
    settings, fix = read_settings(USER_ADAPTER.settings, USER_ADAPTER), f"Run {USER_ADAPTER.init_command}."
    if registered(USER_ADAPTER, settings) != settings:
        return Diagnosis("fail", f"Our hooks in {USER_ADAPTER.settings} are not as pdks writes them.", fix)
    if not (launcher := read_text(USER_ADAPTER.launcher)):
        return Diagnosis("fail", f"{USER_ADAPTER.launcher} is missing, so the hooks do nothing.", fix)
    if launcher != launcher_text():
        return Diagnosis("warn", f"{USER_ADAPTER.launcher} is not that of this release.", fix)
    return _if_pdks_is_found(root, f"all {len(USER_ADAPTER.events)} are in {USER_ADAPTER.settings}")


def subfolders(root: Path) -> Diagnosis | None:
    """Warn unless the user's own settings bring our hooks. A project's enable the plugin only in its root."""
    is_enabled = any(plugin_switches(load_json(str(USER_ADAPTER.settings))).values())
    if ADAPTER not in guarding(root) or is_enabled or _has_user_hooks():
        return None
    detail = f"{ADAPTER.title} loads no hook if it is started below the project's root."
    return Diagnosis("warn", detail, f"Run {USER_ADAPTER.init_command}, or {INSTALL_PLUGIN}.")


def _if_pdks_is_found(root: Path, detail: str) -> Diagnosis:
    if not has_config(str(root)):
        return Diagnosis("ok", f"{detail}, and idle here, as there is no config")
    if finds_pdks(root):
        return Diagnosis("ok", detail)
    return Diagnosis("fail", "The hook finds no pdks, so it blocks all but reads.", INSTALL_PDKS)


def _has_user_hooks() -> bool:
    return mentions_us(USER_ADAPTER, USER_ADAPTER.settings)


def _enabled_plugins(root: Path) -> list[str]:
    switches: dict[str, object] = {}
    for path in reversed(ADAPTER.settings_files(root)):
        switches |= plugin_switches(load_json(str(path)))
    return [name for name, is_on in switches.items() if is_on]
