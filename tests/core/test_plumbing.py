import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pdks_core.atomic import replace_file
from pdks_core.processes import kill_tree
from pdks_core.text import as_utf8, decode_leniently, parse_json

_PARENT = """
import subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
print(child.pid, flush=True)
child.wait()
"""


@pytest.mark.parametrize("leads_group", [True, False])
def test_a_killed_process_takes_its_children_with_it(leads_group: bool) -> None:
    command = [sys.executable, "-c", _PARENT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=leads_group) as process:
        assert process.stdout
        assert psutil.pid_exists(int(process.stdout.readline()))
        kill_tree(process, leads_group=leads_group)
        # The child holds the pipe too, so it ends only when both are gone.
        assert process.communicate(timeout=20)[0] == b""


def test_a_failed_replacement_leaves_nothing_behind(tmp_path: Path) -> None:
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match="folder"):
        replace_file(str(tmp_path / "folder"), b"new")
    assert os.listdir(tmp_path) == ["folder"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_is_dropped(encoding: str) -> None:
    assert decode_leniently("é\r\n".encode(encoding)) == "é\r\n"
    assert as_utf8("é".encode(encoding)) == "é".encode()


def test_json_may_start_with_a_byte_order_mark() -> None:
    assert parse_json("\ufeff[1]") == [1]
